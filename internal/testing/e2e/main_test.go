package e2e

import (
	"os"
	"testing"

	"github.com/precast-run/precast/internal/core/worker"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == doomedRender {
		renderUntilKilled(os.Args[2], os.Args[3], os.Args[4])
	} else if !worker.Serve(os.Args[1:]) {
		os.Exit(m.Run())
	}
}
