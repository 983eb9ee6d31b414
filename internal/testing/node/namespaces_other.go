//go:build !linux

package node

import (
	"errors"
	"syscall"
)

func newNamespaces() (*syscall.SysProcAttr, error) {
	return nil, errors.New("the node needs Linux")
}
