package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/finding"
	"github.com/precast-run/precast/internal/object"
	"github.com/precast-run/precast/internal/project"
)

// aim is an override's patch or a patch on objects, which must find its target on at least one cluster.
type aim struct {
	key      any
	app      *app
	target   *project.Target
	source   project.Source
	clusters []string
	onInputs bool
}

func (a *app) aims() []aim {
	var aims []aim
	patches := func(patches []*project.Patch, clusters []string) {
		for _, patch := range patches {
			aims = append(aims, aim{key: patch, app: a, target: &patch.Target, source: patch.Source, clusters: clusters})
		}
	}
	patches(a.Patches, a.Placement)
	for _, o := range a.overrides {
		if o.Target != nil && o.Patch != nil {
			aims = append(aims, aim{key: o.Override, app: a, target: o.Target, source: o.Source, clusters: o.Selected, onInputs: true})
		}
		patches(o.Patches, o.Selected)
	}
	return aims
}

// excuse keeps an app's errors from being reported again as patches that match nothing.
func (r *Renderer) excuse(p *placement) {
	for _, patch := range p.patches() {
		r.matched.Store(patch, true)
	}
	for _, o := range p.overrides {
		if p.unreadable() {
			r.matched.Store(o.Override, true)
		}
	}
}

// unmatched reports each target that no cluster has. After a partial render it
// first tries the clusters that were left out.
func (r *Renderer) unmatched(rendered []string) finding.List {
	tried := make(map[string]bool, len(rendered))
	for _, name := range rendered {
		tried[name] = true
	}
	var findings finding.List
	for _, a := range r.apps {
		for _, aim := range a.aims() {
			isMatched := func() bool { _, ok := r.matched.Load(aim.key); return ok }
			if isMatched() || !slices.ContainsFunc(aim.clusters, func(name string) bool { _, ok := slices.BinarySearch(rendered, name); return ok }) {
				continue
			}
			for _, name := range aim.clusters {
				if !tried[name] && !isMatched() {
					tried[name] = true
					r.cluster(name)
				}
			}
			if !isMatched() {
				findings = append(findings, r.reportUnmatched(aim))
			}
		}
	}
	return findings
}

func (r *Renderer) reportUnmatched(aim aim) finding.Finding {
	what, noun, ids := "patch", "generated object", []object.ID{}
	cluster := r.cluster(aim.clusters[0])
	if aim.onInputs {
		what, noun = "override", "input"
		for _, in := range cluster.Inputs {
			if in.App == aim.app.Name {
				ids = append(ids, object.ID(in.Ref))
			}
		}
	} else {
		for _, o := range cluster.Objects {
			if o.App == aim.app.Name && !o.Predicted {
				ids = append(ids, o.ID)
			}
		}
	}
	var names []string
	for _, id := range ids {
		names = append(names, subject(id))
	}
	wanted := strings.TrimSpace(aim.target.Kind + " " + aim.target.Name)
	resolution := "Correct the target."
	if len(names) > 0 {
		resolution = "The app has " + finding.Abbreviate(names, 12) + "."
	}
	if !slices.Contains(names, wanted) {
		resolution = finding.DidYouMean(wanted, names) + resolution
	} else {
		resolution = "Check the target's namespace and group. " + resolution
	}
	if aim.onInputs {
		resolution += " An override's patch changes an input; to change a generated object, use patches."
	}
	return finding.NewError("project/no-match", aim.source.Locate("target"),
		fmt.Sprintf("the %s's target, %s, matches no %s of the app %s", what, wanted, noun, aim.app.Name), resolution)
}
