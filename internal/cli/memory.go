package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// collectLessOften tunes the garbage collector for a render, until the result
// is called. Go lets the heap grow by a share of what is live, so a small fleet
// is collected constantly and a huge one doubles its memory. A block that is
// never touched, and so takes no real memory, adds a fixed allowance instead.
func collectLessOften() (restore func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	previous, allowance := debug.SetGCPercent(50), make([]byte, 256<<20)
	return func() {
		runtime.KeepAlive(allowance)
		debug.SetGCPercent(previous)
	}
}
