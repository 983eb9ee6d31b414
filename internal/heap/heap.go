// Package heap is imported for its effect: it has garbage collected less often,
// unless the user has set GOGC or GOMEMLIMIT.
//
// Go lets the heap grow by what is live, so a small heap is collected constantly.
// A block that is never touched, and so takes no real memory, adds a fixed allowance.
package heap

import (
	"os"
	"runtime"
)

const size = 32 << 20

// Allowance is the block. It comes in time for the libraries' initialization only
// while this package imports next to nothing, and so is initialized early.
var Allowance = func() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	block := make([]byte, size)
	// Once this second block is collected, the heap grows into it: a page fault for every 2 MiB, and not for every 4 KiB.
	preferHugePages(make([]byte, size*3/4))
	runtime.GC()
	return block
}()
