package heap

import "syscall"

// preferHugePages is only advice, which a kernel may refuse.
func preferHugePages(memory []byte) {
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE)
}
