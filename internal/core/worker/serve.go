package worker

import (
	"encoding/gob"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

const argument = "--worker"

// Serve answers requests until its parent ends, if the program's arguments ask for that.
// It reports whether they did. A program that does jobs must call it first in main, and then exit.
func Serve(args []string) bool {
	if !slices.Equal(args, []string{argument}) {
		return false
	}
	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var name string
		if requests.Decode(&name) != nil || handlers[name](requests, replies) != nil {
			return true
		}
	}
}

// enforce ends the process if it passes a limit before stop is called.
func (l Limits) enforce() (stop func()) {
	// What an earlier request has left must not count against this one.
	if heapSize() > l.Memory/2 {
		runtime.GC()
	}
	debug.SetMaxStack(l.Memory / 4)
	debug.SetMemoryLimit(int64(l.Memory) * 3 / 4)
	done := make(chan struct{})
	go func() {
		for deadline := time.Now().Add(l.Time); ; {
			select {
			case <-done:
				return
			case now := <-time.After(5 * time.Millisecond):
				if now.After(deadline) || heapSize() > l.Memory {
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
