package render

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/load/input"
)

// placement is an app with the overrides that some cluster selects.
type placement struct {
	app       *app
	overrides []*override
	// inputs returns the app's inputs once the overrides are applied.
	inputs func() ([]*Input, finding.List)
}

func (r *Renderer) newPlacement(a *app, overrides []*override) *placement {
	p := &placement{app: a, overrides: overrides}
	p.inputs = func() ([]*Input, finding.List) { return r.applyOverrides(p) }
	return p
}

// place gives clusters that select the same overrides one placement, so that they share its work.
func (r *Renderer) place(a *app) {
	selected := map[string][]*override{}
	keys := map[string][]byte{}
	for i, o := range a.overrides {
		for _, cluster := range o.Selected {
			selected[cluster] = append(selected[cluster], o)
			keys[cluster] = append(strconv.AppendInt(keys[cluster], int64(i), 10), ' ')
		}
	}
	placements, users := map[string]*placement{}, map[*placement]int{}
	for _, cluster := range a.Placement {
		p := placements[string(keys[cluster])]
		if p == nil {
			p = r.newPlacement(a, selected[cluster])
			placements[string(keys[cluster])] = p
		}
		// Keeping the result of a placement with one user would only hold memory.
		users[p]++
		if users[p] == 2 {
			p.inputs = sync.OnceValues(p.inputs)
		}
		r.placed[cluster] = append(r.placed[cluster], p)
	}
}

func (r *Renderer) applyOverrides(p *placement) ([]*Input, finding.List) {
	inputs := slices.Clone(p.app.inputs)
	var findings finding.List
	for _, o := range p.overrides {
		inputs = withInputs(inputs, o.inputs)
		findings = append(findings, r.patchInputs(o, inputs)...)
	}
	return inputs, findings
}

// withInputs puts each added input in the place of the one that has its ID, or last. A repeat goes last too, to be reported.
func withInputs(inputs, added []*Input) []*Input {
	if len(added) == 0 {
		return inputs
	}
	places := make(map[object.ID]int, len(inputs))
	for i, in := range slices.Backward(inputs) {
		places[in.ID] = i
	}
	for _, in := range added {
		if i, taken := places[in.ID]; taken {
			inputs[i] = in
			delete(places, in.ID)
		} else {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// patchInputs merges an override's patch into the inputs that it targets, in place.
func (r *Renderer) patchInputs(o *override, inputs []*Input) finding.List {
	patch := o.Node.Get("patch")
	if patch.IsNull() {
		return nil
	}
	if o.Target == nil && len(inputs) > 1 {
		r.matched.Store(o.Override, true)
		return finding.List{finding.NewError("project/invalid", o.Locate("patch"),
			fmt.Sprintf("the override has no target, and its app has %d inputs", len(inputs)),
			"Add a target with the kind and name of the input to change.")}
	}
	var findings finding.List
	for i, in := range inputs {
		if o.Target == nil || o.Target.Matches(in.ID) {
			merged, more := input.Override(in.Node, patch)
			inputs[i] = r.newInput(merged)
			findings = append(findings, more...)
			r.matched.Store(o.Override, true)
		}
	}
	return findings
}

func (p *placement) unreadable() bool {
	return p.app.unreadable || slices.ContainsFunc(p.overrides, func(o *override) bool { return o.unreadable })
}

func (p *placement) distributions(project map[string]string) map[string]string {
	merged := project
	for _, o := range p.overrides {
		if len(o.Distributions) > 0 {
			previous := merged
			merged = make(map[string]string, len(previous)+len(o.Distributions))
			maps.Copy(merged, previous)
			maps.Copy(merged, o.Distributions)
		}
	}
	return merged
}
