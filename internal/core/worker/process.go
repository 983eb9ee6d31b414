package worker

import (
	"bytes"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// All jobs share the processes, as they share the cores: starting one takes longer than most requests.
var (
	// slots has an item for each process that is at work.
	slots = make(chan struct{}, runtime.GOMAXPROCS(0))
	idle  = make(chan *process, cap(slots))
)

// process answers one request at a time. The zero value has not started.
type process struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
	stderr   *bytes.Buffer

	attached      map[Key]bool
	attachedBytes int
}

func take() *process {
	slots <- struct{}{}
	select {
	case p := <-idle:
		return p
	default:
		return &process{}
	}
}

func (p *process) release() {
	defer func() { <-slots }()
	if p.cmd == nil {
		return
	}
	select {
	case idle <- p:
	default:
		p.stop()
	}
}

// start does nothing if the process runs.
func (p *process) start() error {
	if p.cmd != nil {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, argument)
	// An empty environment keeps a library's switches from changing the result.
	cmd.Env = []string{}
	stderr := &bytes.Buffer{}
	cmd.Stderr = stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	*p = process{
		cmd: cmd, requests: gob.NewEncoder(in), replies: gob.NewDecoder(out), stderr: stderr, attached: map[Key]bool{},
	}
	return nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
	p.cmd = nil
}

// lastStep is for a process that has stopped. It is empty if the process had no time to say.
func (p *process) lastStep() string {
	_, rest, _ := strings.Cut(p.stderr.String(), "\n"+stoppedIn)
	name, _, _ := strings.Cut(rest, "\n")
	return name
}

// Start starts the processes that are missing, for a caller that has other things to do before its first requests.
func Start() {
	for range cap(slots) - len(idle) - len(slots) {
		select {
		case slots <- struct{}{}:
			p := &process{}
			_ = p.start() // The first request tries again, and reports a failure.
			p.release()
		default:
		}
	}
}

// Stop ends the idle processes. Without it they end just after the program does, when their input closes.
func Stop() {
	for {
		select {
		case p := <-idle:
			p.stop()
		default:
			return
		}
	}
}
