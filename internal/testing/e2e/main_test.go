package e2e

import (
	"os"
	"testing"

	stage "github.com/precast-run/precast/internal/render"
)

func TestMain(m *testing.M) {
	if !stage.ServeWorker(os.Args[1:]) {
		os.Exit(m.Run())
	}
}
