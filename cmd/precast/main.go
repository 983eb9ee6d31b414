// Command precast renders a GitOps repository's inputs into Kustomize overlays.
package main

import (
	"os"

	"github.com/precast-run/precast/internal/cli"
	_ "github.com/precast-run/precast/internal/heap"
	_ "github.com/precast-run/precast/internal/warmup"
)

func main() {
	os.Exit(cli.Main())
}
