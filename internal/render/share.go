package render

import (
	"fmt"
	"slices"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/generators/agent"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// agentNeed is a feature of the agent, and the input that asks for it.
type agentNeed struct {
	generators.AgentFeature
	resource placedResource
}

// addAgent gives the cluster one agent that has every feature its inputs need.
func (d *draft) addAgent(image string) {
	if len(d.features) == 0 || d.cluster.Name == "" {
		return
	}
	var features []generators.AgentFeature
	var owners []*app
	for _, need := range d.features {
		features, owners = append(features, need.AgentFeature), append(owners, need.resource.placement.app)
		if image == "" {
			d.broken[need.resource.placement.app] = true
			d.findings = append(d.findings, finding.NewError("render/agent-image", need.resource.node.Locate(need.Path),
				subject(need.resource.id)+": this needs the in-cluster agent, and no image is named for it",
				"Set spec.agent.image in precast.yaml or, with -f, pass --agent-image."))
		}
	}
	if image == "" {
		return
	}
	first := d.features[0]
	for _, generated := range agent.Generate(image, features) {
		o := newObject(generated, first.resource.resource)
		o.Origin = fixed(first.resource.node.Locate(first.Path))
		d.objects = append(d.objects, made{Object: o, owners: owners})
	}
}

// share keeps one copy of each shared object, or none if an app has its own.
func (c *Cluster) share(objects []made) []made {
	if !slices.ContainsFunc(objects, made.isShared) {
		return objects
	}
	owned := map[object.ID]bool{}
	for _, m := range objects {
		owned[m.ID] = owned[m.ID] || !m.isShared()
	}
	var kept []made
	index := map[object.ID]int{}
	for _, m := range objects {
		i, repeated := index[m.ID]
		switch {
		case !m.isShared():
			kept = append(kept, m)
		case owned[m.ID]:
		case !repeated:
			index[m.ID], kept = len(kept), append(kept, m)
		default:
			kept[i] = c.join(kept[i], m)
		}
	}
	return kept
}

func (m made) isShared() bool {
	return m.App == ""
}

// join merges two requests for one shared object, which may differ in their metadata alone.
func (c *Cluster) join(first, second made) made {
	first.owners = slices.Concat(first.owners, second.owners)
	if first.Digest() == second.Digest() {
		return first
	}
	metadata := document.Merge(document.FromValue(second.Content["metadata"], document.Position{}),
		document.FromValue(first.Content["metadata"], document.Position{})).Value()
	first.Object = first.With(object.Set(first.Content, metadata, "metadata"))
	if first.Digest() != second.With(object.Set(second.Content, metadata, "metadata")).Digest() {
		f := duplicateObject(first.ID, second.Origin.Locate(""), first.Origin.Locate(""))
		f.Message = fmt.Sprintf("two inputs need the %s, with different content", first.ID)
		f.Resolution = "Give them the same settings, or add the object to the inputs yourself."
		c.Findings = append(c.Findings, f)
	}
	return first
}

// dropDuplicates reports each object that the sorted list has twice.
func (c *Cluster) dropDuplicates() {
	c.Objects = slices.CompactFunc(c.Objects, func(second, first *object.Object) bool {
		if first.ID != second.ID {
			return false
		}
		c.Findings = append(c.Findings, duplicateObject(first.ID, second.Origin.Locate("metadata.name"), first.Origin.Locate("metadata.name")))
		return true
	})
}
