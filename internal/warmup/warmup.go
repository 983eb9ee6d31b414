// Package warmup is imported for its effect. Go initializes the Kubernetes libraries
// on one core, which takes longer than a small render. This package needs none of them,
// so it comes first, and has another core build meanwhile what most renders need.
package warmup

import (
	"os"
	"slices"

	"github.com/precast-run/precast/internal/load/schema"
)

func init() {
	// Flags cannot be parsed yet. A wrong guess only costs time, since both are also built on first use.
	if slices.ContainsFunc(os.Args[1:], func(arg string) bool { return arg == "render" || arg == "check" || arg == "fn" }) {
		go func() {
			schema.Prepare("#LlamaStackDistribution")
		}()
	}
}
