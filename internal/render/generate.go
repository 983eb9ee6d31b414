package render

import (
	"fmt"
	"slices"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// draft is a cluster's generated objects, before they are shared and patched.
type draft struct {
	cluster    generators.Cluster
	placements []*placement
	inputs     []Input
	objects    []made
	// elsewhere holds the objects that are for other clusters.
	elsewhere []made
	images    []ImageNeed
	findings  finding.List
	// broken holds the apps that have errors here.
	broken map[*app]bool

	valid   []placedResource
	invalid []generators.Ref
	// partial holds the invalid inputs of which a generator can still check the rest.
	partial  []placedResource
	features []agentNeed
}

// made is an object with the apps that asked for it. A shared object may have several.
type made struct {
	*object.Object
	owners  []*app
	cluster string
}

// placedResource is a valid input of one of the cluster's apps.
type placedResource struct {
	*resource
	placement *placement
	object    *object.Object
}

func (res placedResource) input() generators.Input {
	return generators.Input{Ref: res.ref(), Content: res.object.Content}
}

func (r *Renderer) generate(cluster generators.Cluster, placements []*placement) *draft {
	d := &draft{cluster: cluster, placements: placements, broken: map[*app]bool{}}
	d.validate()

	shared := r.template
	shared.Cluster, shared.Invalid = cluster, d.invalid
	for _, in := range d.inputs {
		shared.Inputs = append(shared.Inputs, in.Input)
	}
	contextFor := func(res placedResource) *generators.Context {
		ctx := shared
		ctx.Placement, ctx.Distributions = res.placement.app.Placement, res.placement.distributions(shared.Distributions)
		return &ctx
	}
	wirings := map[generators.Ref][]generators.Wiring{}
	for _, res := range d.valid {
		if res.kind != nil && res.kind.Wire != nil {
			for _, wiring := range res.kind.Wire(contextFor(res), res.input()) {
				wirings[wiring.Target] = append(wirings[wiring.Target], wiring)
			}
		}
	}
	for _, res := range d.valid {
		if res.kind == nil {
			d.passThrough(res, wirings[res.ref()])
			continue
		}
		ctx := contextFor(res)
		ctx.Wirings = wirings[res.ref()]
		d.collect(res, res.kind.Generate(ctx, res.input()))
	}
	for _, res := range d.partial {
		d.collectIndependent(res, res.kind.Generate(contextFor(res), res.input()))
	}
	d.addAgent(shared.AgentImage)
	return d
}

func (d *draft) validate() {
	seen := map[object.ID]*resource{}
	for _, p := range d.placements {
		resources, findings := p.resources()
		findings = slices.Clip(findings)
		for _, res := range resources {
			checked := res.validated()
			findings = append(findings, checked.findings...)
			if checked.partial != nil {
				d.partial = append(d.partial, placedResource{resource: res, placement: p, object: object.New(checked.partial, res.node)})
			}
			if checked.object == nil {
				d.invalid = append(d.invalid, res.ref())
				continue
			}
			if first := seen[res.id]; first != nil {
				findings = append(findings, duplicateObject(res.id, res.node.Locate("metadata.name"), first.node.Locate("metadata.name")))
				continue
			}
			seen[res.id] = res
			placed := placedResource{resource: res, placement: p, object: checked.object}
			d.valid = append(d.valid, placed)
			d.inputs = append(d.inputs, Input{Input: placed.input(), App: p.app.Name, Origin: res.node})
		}
		d.findings = append(d.findings, findings...)
		d.broken[p.app] = p.unreadable() || findings.HasErrors()
	}
}

func duplicateObject(id object.ID, at, first finding.Location) finding.Finding {
	f := finding.NewError("render/duplicate-object", at, fmt.Sprintf("two inputs make the %s; the other is at %s", id, first),
		"Rename or remove one. To change a generated object, use a patch in precast.yaml.")
	if at == first {
		f.Message = fmt.Sprintf("two apps on one cluster have the %s among their inputs", id)
		f.Resolution = "List its file in one app alone: the other apps on the cluster see it too."
		return f
	}
	f.Related = []finding.Related{{Location: first, Note: "this makes it too"}}
	return f
}

func (d *draft) passThrough(res placedResource, wirings []generators.Wiring) {
	o := *withWiredEnv(res.object, wirings)
	o.App = res.placement.app.Name
	d.objects = append(d.objects, made{Object: &o, owners: []*app{res.placement.app}})
}

// collect takes in a generator's result.
func (d *draft) collect(res placedResource, result generators.Result) {
	a := res.placement.app
	for _, problem := range result.Problems {
		d.findings = append(d.findings, d.locate(res, problem))
	}
	for _, need := range result.Images {
		d.images = append(d.images, ImageNeed{ImageNeed: need, At: res.node.Locate(need.Path)})
	}
	if result.Failed() {
		d.broken[a] = true
		return
	}
	for _, feature := range result.Agent {
		d.features = append(d.features, agentNeed{AgentFeature: feature, resource: res})
	}
	owners := []*app{a}
	for _, generated := range result.Objects {
		m := made{Object: newObject(generated, res.resource), owners: owners, cluster: generated.Cluster}
		if !generated.Shared {
			m.App = a.Name
		}
		if m.cluster == "" || m.cluster == d.cluster.Name {
			d.objects = append(d.objects, m)
		} else {
			d.elsewhere = append(d.elsewhere, m)
		}
	}
}

// collectIndependent takes from an invalid input's result the errors that are
// about values which the user wrote and the schema accepted. Any other may
// only be the echo of a field that was left out.
func (d *draft) collectIndependent(res placedResource, result generators.Result) {
	isSound := func(path string) bool {
		value, at := res.node.Find(path)
		return value != nil && value.Kind == document.Scalar &&
			!slices.ContainsFunc(res.validated().findings, func(f finding.Finding) bool { return f.Path == at.Path })
	}
	for _, problem := range result.Problems {
		if !problem.Warning && problem.In == nil && isSound(problem.Path) &&
			!slices.ContainsFunc(problem.Related, func(r generators.Related) bool { return !isSound(r.Path) }) {
			d.findings = append(d.findings, d.locate(res, problem))
		}
	}
}

// locate turns a generator's problem into a finding.
func (d *draft) locate(res placedResource, problem generators.Problem) finding.Finding {
	node := res.node
	if problem.In != nil {
		if i := slices.IndexFunc(d.valid, func(other placedResource) bool { return other.ref() == *problem.In }); i >= 0 {
			node = d.valid[i].node
		}
	}
	return problem.Place(subject(res.id), node)
}
