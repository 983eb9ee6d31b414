// Command precast renders a GitOps repository's inputs into Kustomize overlays.
package main

import (
	"os"

	"github.com/precast-run/precast/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
