package cueinput

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
)

// CUE's evaluator can be neither interrupted nor capped, so it runs in a copy
// of this process that can be killed.
const (
	workerVariable = "PRECAST_CUE_WORKER"
	maxTime        = 10 * time.Second
	maxMemory      = 512 << 20
)

// The worker takes over here, and not in main, so that any program that evaluates CUE can be its own.
func init() {
	if os.Getenv(workerVariable) != "" {
		serve(os.Stdin, os.Stdout)
		os.Exit(0)
	}
}

type answer struct {
	Value    *document.Node
	Findings finding.List
}

// serve answers until its parent ends.
func serve(in io.Reader, out io.Writer) {
	debug.SetMaxStack(maxMemory / 4)
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	go exitPastMemoryLimit()
	requests, answers := gob.NewDecoder(in), gob.NewEncoder(out)
	for {
		var files []File
		if requests.Decode(&files) != nil {
			return
		}
		deadline := time.AfterFunc(maxTime, func() { os.Exit(1) })
		value, findings := evaluate(files)
		deadline.Stop()
		if answers.Encode(answer{Value: value, Findings: findings}) != nil {
			return
		}
	}
}

func exitPastMemoryLimit() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		if metrics.Read(heap); heap[0].Value.Uint64() > maxMemory {
			os.Exit(1)
		}
	}
}

type worker struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	answers  *gob.Decoder
}

// One worker serves every package, until one of them ends it.
var (
	workerLock sync.Mutex
	running    *worker
)

func startWorker() (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	// An empty environment keeps CUE's experiment switches from changing the result.
	cmd.Env = []string{workerVariable + "=1"}
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &worker{cmd: cmd, requests: gob.NewEncoder(in), answers: gob.NewDecoder(out)}, cmd.Start()
}

// Evaluate unifies the files of one CUE package, which may import CUE's
// standard library alone, and returns its value.
func Evaluate(files []File) (*document.Node, finding.List) {
	workerLock.Lock()
	defer workerLock.Unlock()
	at := finding.StartOf(files[0].Name)
	if running == nil {
		started, err := startWorker()
		if err != nil {
			return nil, finding.List{finding.NewError(ruleCUE, at, "cannot start the process that evaluates CUE: "+err.Error(),
				"Run precast where it may start a copy of itself, or export the CUE to YAML first.")}
		}
		running = started
	}
	var a answer
	if running.requests.Encode(files) == nil && running.answers.Decode(&a) == nil {
		indexKeys(a.Value)
		return a.Value, a.Findings
	}
	_ = running.cmd.Process.Kill()
	_ = running.cmd.Wait()
	running = nil
	return nil, finding.List{finding.NewError(ruleLimit, at,
		fmt.Sprintf("the CUE did not evaluate within %v and %d MiB", maxTime, maxMemory>>20),
		"Look for a comprehension, range or repetition that grows without bound, or split the package.")}
}

// indexKeys restores what a tree loses on its way from the worker.
func indexKeys(n *document.Node) {
	if n == nil {
		return
	}
	for _, field := range n.IndexKeys().Fields {
		indexKeys(field.Value)
	}
	for _, item := range n.Items {
		indexKeys(item)
	}
}
