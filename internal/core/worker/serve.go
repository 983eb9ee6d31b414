package worker

import (
	"encoding/gob"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"time"
)

const (
	argument = "--worker"
	// stoppedIn starts the line on standard error that names the step in which a process passed a limit.
	stoppedIn = "stopped in: "
)

// Serve answers requests until its parent ends, if the program's arguments ask for that.
// It reports whether they did. A program that does jobs must call it first in main, and then exit.
func Serve(args []string) bool {
	if !slices.Equal(args, []string{argument}) {
		return false
	}
	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var h header
		if requests.Decode(&h) != nil {
			return true
		}
		h.receive()
		if handlers[h.Job](h, requests, replies) != nil {
			return true
		}
	}
}

type step struct {
	name  string
	start time.Time
}

var current atomic.Pointer[step]

// Step starts the time limit anew, for a part of a job. A [LimitError] names the last step.
func Step(name string) {
	current.Store(&step{name, time.Now()})
}

// enforce ends the process if it passes a limit before stop is called.
func (l Limits) enforce() (stop func()) {
	Step("")
	// What earlier requests have left must not count against this one.
	before := heapSize()
	debug.SetMaxStack(l.Memory / 4)
	debug.SetMemoryLimit(int64(before + l.Memory*3/4))
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(5 * time.Millisecond):
				if running := current.Load(); time.Since(running.start) > l.Time || heapSize() > before+l.Memory {
					fmt.Fprintf(os.Stderr, "\n%s%s\n", stoppedIn, running.name)
					os.Exit(1)
				}
			}
		}
	}()
	return func() { done <- struct{}{} }
}

func heapSize() int {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return int(heap[0].Value.Uint64())
}
