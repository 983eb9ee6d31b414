package e2e

import (
	"os"
	"testing"

	"github.com/precast-run/precast/internal/load/input"
)

func TestMain(m *testing.M) {
	if !input.ServeWorker(os.Args[1:]) {
		os.Exit(m.Run())
	}
}
