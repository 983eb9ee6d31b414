package node

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	pollInterval = 500 * time.Millisecond
	// patience allows for a real server on a machine that is busy with other work.
	patience = 4 * time.Minute
)

// finalError is a state that more waiting will not change.
type finalError struct{ error }

// Eventually calls check until it returns nil, and fails the test with its last error if that takes minutes.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	require.NoError(t, poll(what, check))
}

func poll(what string, check func() error) error {
	deadline := time.Now().Add(patience)
	for {
		if err := checkComponents(); err != nil {
			return err
		}
		err := check()
		if err == nil {
			return nil
		}
		if _, final := errors.AsType[finalError](err); final || time.Now().After(deadline) {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
		time.Sleep(pollInterval)
	}
}
