// Command precast-agent does, inside a cluster, the few things that a render cannot.
package main

import (
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/precast-run/precast/internal/agent"
	"github.com/precast-run/precast/internal/agent/fleet"
	"github.com/precast-run/precast/internal/agent/maas"
)

func main() {
	features := []agent.Feature{
		&fleet.Feature{},
		&maas.Feature{},
	}
	os.Exit(agent.Main(signals.SetupSignalHandler(), os.Args[1:], os.Stderr, features...))
}
