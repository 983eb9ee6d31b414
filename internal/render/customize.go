package render

import (
	"fmt"
	"slices"

	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/load/input"
	"github.com/precast-run/precast/internal/load/kinds"
	"github.com/precast-run/precast/internal/load/project"
	"github.com/precast-run/precast/internal/render/component"
)

func (p *placement) patches() []*project.Patch {
	patches := slices.Clip(p.app.Patches)
	for _, o := range p.overrides {
		patches = append(patches, o.Patches...)
	}
	return patches
}

func (p *placement) components() []*component.Component {
	components := slices.Clip(p.app.components)
	for _, o := range p.overrides {
		components = append(components, o.components...)
	}
	return components
}

// customize applies an app's patches and then its components. Patches also
// reach the shared objects that the app asked for.
func (r *Renderer) customize(c *Cluster, p *placement, objects []ownedObject) []ownedObject {
	for _, patch := range p.patches() {
		for i, m := range objects {
			if !m.Predicted && patch.Target.Matches(m.ID) && slices.Contains(m.owners, p.app) {
				objects[i].Object = r.patch(c, m.Object, patch)
				if !c.isBase() {
					r.matched.Store(patch, true)
				}
			}
		}
	}
	// An app that only reaches this cluster from another has components that were written for that one.
	if p.inputs == nil {
		return objects
	}
	for _, comp := range p.components() {
		objects = r.applyComponent(c, p.app, comp, objects)
	}
	return objects
}

func (r *Renderer) patch(c *Cluster, o *object.Object, patch *project.Patch) *object.Object {
	at := patch.Locate("patch")
	current := document.FromValue(o.Content, document.Position{File: at.File, Line: at.Line, Column: at.Column})
	merged, findings := document.Patch(current, patch.Node.Get("patch"), kinds.MergeKeys()...)
	merged = input.Tidy(merged, r.Catalog, r.Project.Namespace)
	findings = append(findings, input.Check(merged)...)
	if id := input.IDOf(merged); id != o.ID && !findings.HasErrors() {
		findings = finding.List{finding.NewError("render/patch-identity", at,
			fmt.Sprintf("the patch turns the %s into the %s, and nothing that refers to it would follow", o.ID, id),
			"Rename the input with an override, or rename the object with a component.")}
	}
	c.Findings = append(c.Findings, findings...)
	if findings.HasErrors() {
		return o
	}
	content := merged.Content()
	return changed(o, content, inPatch(patch.Source, content))
}

func (r *Renderer) applyComponent(c *Cluster, a *app, comp *component.Component, objects []ownedObject) []ownedObject {
	var own []*object.Object
	var result []ownedObject
	before := map[object.ID]*object.Object{}
	for _, m := range objects {
		switch {
		case m.App != a.Name || m.Predicted:
			result = append(result, m)
		case before[m.ID] != nil:
			return objects // the duplicate is reported later, and kustomize would only repeat it
		default:
			own = append(own, m.Object)
			before[m.ID] = m.Object
		}
	}
	built, findings := comp.Apply(own)
	c.Findings = append(c.Findings, findings...)
	if findings.HasErrors() {
		return objects
	}
	for _, node := range built {
		node = input.Tidy(node, r.Catalog, r.Project.Namespace)
		o, content := before[input.IDOf(node)], node.Content()
		switch {
		case o == nil:
			o = object.New(content, comp.OriginOf(input.IDOf(node)))
			o.App = a.Name
			c.Findings = append(c.Findings, atOrigin(o, checkAdded(node, r.Catalog))...)
		case !object.Equal(o.Content, content):
			o = changed(o, content, comp.Locator(o.ID, content))
			c.Findings = append(c.Findings, atOrigin(o, input.Check(node))...)
		}
		result = append(result, ownedObject{Object: o, owners: []*app{a}})
	}
	return result
}

// atOrigin moves findings from kustomize's output, which has no lines of the user's, to the files that it came from.
func atOrigin(o *object.Object, findings finding.List) finding.List {
	for i := range findings {
		findings[i].Location = o.Origin.Locate(findings[i].Path)
	}
	return findings
}

// checkAdded checks an object that a component brought, which no generator will see.
func checkAdded(node *document.Node, known *catalog.Catalog) finding.List {
	if kinds.LookupIn(known, node.Text("apiVersion"), node.Text("kind")) != nil {
		return finding.List{finding.NewError("component/invalid", node.Locate(""),
			fmt.Sprintf("the component adds the %s, and components run after generators", input.IDOf(node)), "List it among the app's inputs instead.")}
	}
	return append(input.NearMiss(node, known), input.Check(node)...)
}
