// Package kinds registers the kinds of input that have a schema and a generator.
package kinds

import (
	"strings"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/generators/architecture"
	"github.com/precast-run/precast/generators/llsd"
	"github.com/precast-run/precast/generators/maas"
	"github.com/precast-run/precast/generators/multicluster"
	"github.com/precast-run/precast/generators/multicluster/v1alpha1"
	"github.com/precast-run/precast/internal/core/document"
)

// Kind ties one kind of input to its schema and its generator.
type Kind struct {
	APIVersion, Name string
	// Schema is the CUE definition, such as "#LlamaStackDistribution".
	Schema string
	// ClusterScoped kinds get no default namespace.
	ClusterScoped bool
	// ReachesOtherClusters is set when Generate may send objects to another
	// cluster. Such inputs are generated before any cluster is put together.
	ReachesOtherClusters bool
	// ChecksPartialInput is set when Generate can run on an input that lacks its
	// invalid fields, so that one run reports the mistakes in the rest too.
	ChecksPartialInput bool
	// Recognize, if set, is offered each document that has no kind. It returns
	// the document as a whole resource of this kind, or nil.
	Recognize func(*document.Node) *document.Node
	// Wire, if set, returns what the input adds to the cluster's other inputs.
	Wire     func(*generators.Context, generators.Input) []generators.Wiring
	Generate func(*generators.Context, generators.Input) generators.Result
}

// Group returns the kind's API group.
func (k *Kind) Group() string {
	group, _, _ := strings.Cut(k.APIVersion, "/")
	return group
}

var all = []*Kind{
	{APIVersion: llsd.APIVersion, Name: llsd.Kind, Schema: "#LlamaStackDistribution", ChecksPartialInput: true, Generate: typed(llsd.Generate)},
	{
		APIVersion: v1alpha1.GroupVersion.String(), Name: v1alpha1.Kind, Schema: "#MultiCluster",
		ReachesOtherClusters: true, Generate: typed(generateFleet),
	},
	{
		APIVersion: multicluster.FleetConfigGroup + "/v1alpha1", Name: multicluster.FleetConfigKind, Schema: "#FleetConfig",
		ReachesOtherClusters: true, Generate: typed(generateFleet),
	},
	{
		APIVersion: "precast.run/v1alpha1", Name: "ArchitectureConfig", Schema: "#ArchitectureConfig",
		ReachesOtherClusters: true, Recognize: bareArchitectureConfig, Generate: typed(architecture.GenerateConfig),
	},
	{APIVersion: "core.openmcp.cloud/v1alpha1", Name: "ManagedControlPlane", Schema: "#ManagedControlPlane", Generate: typed(architecture.GenerateControlPlane)},
	{APIVersion: maas.APIVersion, Name: maas.Kind, Schema: "#MaaSEndpoint", Wire: wireMaaS, Generate: typed(maas.Generate)},
}

// All returns every registered kind.
func All() []*Kind {
	return all
}

// Lookup returns a registered kind, or nil for one that passes through.
func Lookup(apiVersion, name string) *Kind {
	for _, kind := range all {
		if kind.Name == name && kind.APIVersion == apiVersion {
			return kind
		}
	}
	return nil
}

// typed adapts a generator that takes its own Go type.
func typed[T any](generate func(*generators.Context, *T) generators.Result) func(*generators.Context, generators.Input) generators.Result {
	return func(ctx *generators.Context, in generators.Input) generators.Result {
		var value T
		if err := in.Decode(&value); err != nil {
			var result generators.Result
			result.Error("schema/value", "", "a value cannot be read: "+err.Error(), "Correct the value.")
			return result
		}
		return generate(ctx, &value)
	}
}
