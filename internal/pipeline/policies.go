package pipeline

import (
	"context"

	"github.com/precast-run/precast/internal/finding"
	"github.com/precast-run/precast/internal/object"
	"github.com/precast-run/precast/internal/render"
)

type policies struct{}

func newPolicies(*render.Renderer) (*policies, finding.List) { return &policies{}, nil }

func (*policies) check(context.Context, *render.Cluster, []*object.Object) finding.List { return nil }

func (*policies) unusedWaivers() finding.List { return nil }
