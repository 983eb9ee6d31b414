package kinds

import (
	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/generators/multicluster"
	"github.com/precast-run/precast/generators/multicluster/v1alpha1"
	"github.com/precast-run/precast/internal/load/helmvalues"
)

// generateFleet merges a control plane's values first, since a generator may not link Helm.
func generateFleet(ctx *generators.Context, fleet *v1alpha1.MultiCluster) generators.Result {
	var problems []generators.Problem
	if plane := fleet.Spec.Hub.Singleton; plane != nil && plane.Helm != nil {
		var values string
		values, problems = helmvalues.Merge(plane.Helm, "spec.hub.singleton.helm")
		plane.Helm = &v1alpha1.Helm{Values: values}
	}
	result := multicluster.Generate(ctx, fleet)
	result.Problems = append(result.Problems, problems...)
	return result
}
