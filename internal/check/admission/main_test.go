package admission_test

import (
	"os"
	"testing"

	"github.com/precast-run/precast/internal/core/worker"
)

func TestMain(m *testing.M) {
	if !worker.Serve(os.Args[1:]) {
		os.Exit(m.Run())
	}
}
