package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/cli/explain"
	"github.com/precast-run/precast/internal/core/finding"
)

// sample is a small resource of one kind, which renders as it is.
type sample struct {
	kind, app, file string
	// namespace is the one that the sample names, if not the project's.
	namespace string
	// onHub places the app on a cluster of its own; agent says that it needs the agent's image.
	onHub, agent bool
	// needs is a kind without which this one is not valid.
	needs string
}

const defaultKind = "LlamaStackDistribution"

var samples = []sample{
	{kind: defaultKind, app: "chat", file: "llsd.yaml"},
	{kind: "MaaSEndpoint", app: "maas", file: "maas.yaml"},
	{kind: "MultiCluster", app: "fleet", file: "multicluster.yaml", namespace: "fleet", onHub: true, agent: true},
	{kind: "ArchitectureConfig", app: "landscape", file: "architecture.yaml", namespace: "openmcp-system", onHub: true},
	{kind: "ManagedControlPlane", app: "landscape", file: "control-plane.yaml", onHub: true, needs: "ArchitectureConfig"},
}

// sameAs maps another name for a kind to the one that has a sample.
var sameAs = map[string]string{"FleetConfig": "MultiCluster"}

// Kinds returns the kinds that a new project can start with.
func Kinds() []string {
	var names []string
	for _, s := range samples {
		names = append(names, s.kind)
	}
	return names
}

// samplesOf returns the samples of some kinds and of those that they need, in a fixed order.
func samplesOf(names []string) ([]sample, error) {
	wanted := map[string]bool{}
	for _, name := range names {
		resource, err := explain.Kind(name)
		if err != nil {
			return nil, unknownKind(name)
		}
		i := slices.IndexFunc(samples, func(s sample) bool { return s.kind == resource.Kind || s.kind == sameAs[resource.Kind] })
		if i < 0 {
			return nil, unknownKind(name)
		}
		wanted[samples[i].kind], wanted[samples[i].needs] = true, true
	}
	return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !wanted[s.kind] }), nil
}

func unknownKind(name string) error {
	return fmt.Errorf("--kind %q is not a kind of input. %sThe kinds are %s", name, finding.DidYouMean(name, Kinds()), strings.Join(Kinds(), ", "))
}
