package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/emit/golden"
	"github.com/precast-run/precast/internal/load/input"
	"github.com/precast-run/precast/internal/load/project"
	"github.com/precast-run/precast/internal/render"
	"github.com/precast-run/precast/lock"
)

// Files is a render of files that belong to no project, for one cluster.
type Files struct {
	Files []input.File
	// Namespace, if set, replaces the files' own.
	Namespace     string
	Distributions map[string]string
	AgentImage    string
	// Cluster's empty fields get their defaults.
	Cluster generators.Cluster
	Lock    *lock.File
}

// Open reads the files as the one app of a project with one cluster.
func (f Files) Open() (*render.Renderer, finding.List) {
	cluster := f.Cluster
	cluster.Name = cmp.Or(cluster.Name, "default")
	cluster.Platform = cmp.Or(cluster.Platform, generators.Kubernetes)
	cluster.Kubernetes = cmp.Or(cluster.Kubernetes, project.DefaultKubernetes)
	return render.NewLoose(render.Loose{
		Files:          f.Files,
		ForceNamespace: f.Namespace != "",
		Project: &project.Project{
			Spec: project.Spec{
				Namespace: cmp.Or(f.Namespace, "default"), Distributions: f.Distributions, Agent: project.Agent{Image: f.AgentImage},
			},
			Lock:          f.Lock,
			PlatformKnown: map[string]bool{cluster.Name: f.Cluster.Platform != ""},
			Fleet:         map[string]generators.Cluster{cluster.Name: cluster},
		},
	})
}

// Render returns the objects to deploy, checked as a project's are. They are incomplete if there are errors.
func (f Files) Render(ctx context.Context) ([]*object.Object, finding.List, error) {
	renderer, findings := f.Open()
	policies, more := newPolicies(renderer)
	var objects []*object.Object
	rendered, err := renderer.Each(ctx, renderer.ClusterNames(), func(c *render.Cluster) error {
		c.Findings = append(c.Findings, policies.check(ctx, c, nil)...)
		objects = golden.Deployed(c.Objects)
		return nil
	})
	for i := range rendered {
		rendered[i].Clusters = nil
	}
	return objects, slices.Concat(findings, more, rendered), err
}
