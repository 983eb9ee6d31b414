// Package heap trades memory for time, unless the user has set GOGC or GOMEMLIMIT.
//
// Go lets the heap grow by a share of what is live, so a small heap is collected
// constantly and a huge one doubles. A block that is never touched, and so takes
// no real memory, adds a fixed allowance instead.
package heap

import "os"

// startup spares the libraries' initialization its collections. It is in time
// only while this package imports nothing else, and so is initialized early.
var startup = func() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 24<<20)
}()

// Allowance returns a block that brings the allowance to size for as long as it
// is kept alive, or nil if the user has tuned the collector.
func Allowance(size int) []byte {
	if startup == nil {
		return nil
	}
	return make([]byte, size-len(startup))
}
