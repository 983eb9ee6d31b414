// Package heap is imported for its effect: it has garbage collected less often,
// unless the user has set GOGC or GOMEMLIMIT.
//
// Go lets the heap grow by what is live, so a small heap is collected constantly.
// A block that is never touched, and so takes no real memory, adds a fixed allowance.
package heap

import "os"

// Allowance is the block. It comes in time for the libraries' initialization
// only while this package imports nothing else, and so is initialized early.
var Allowance = func() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 32<<20)
}()
