package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/precast-run/precast/internal/heap"
)

// collectLessOften tunes the garbage collector for a fleet's render, until the result is called.
func collectLessOften() (restore func()) {
	allowance := heap.Allowance(256 << 20)
	if allowance == nil {
		return func() {}
	}
	previous := debug.SetGCPercent(50)
	return func() {
		runtime.KeepAlive(allowance)
		debug.SetGCPercent(previous)
	}
}
