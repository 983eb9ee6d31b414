package render

import (
	"strings"
	"sync"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/load/input"
	"github.com/precast-run/precast/internal/load/kinds"
	"github.com/precast-run/precast/internal/load/schema"
)

// resource is one input, as it was read or as overrides left it.
type resource struct {
	id   object.ID
	node *document.Node
	// kind is nil for a resource that passes through.
	kind *kinds.Kind
	// validated runs once, however many clusters get the resource unchanged.
	validated func() validation
}

type validation struct {
	// object holds the defaulted content, and is nil when there are errors.
	object *object.Object
	// partial holds the content less its invalid fields, when the generator can check that.
	partial  map[string]any
	findings finding.List
}

func (r *Renderer) newResource(node *document.Node) *resource {
	node = input.Tidy(node, r.Catalog, r.Project.Namespace, r.forceNamespace)
	res := &resource{id: input.IDOf(node), node: node, kind: kinds.Lookup(node.Text("apiVersion"), node.Text("kind"))}
	res.validated = sync.OnceValue(func() validation { return r.validate(res.id, node, res.kind) })
	return res
}

func (r *Renderer) validate(id object.ID, node *document.Node, kind *kinds.Kind) validation {
	var content map[string]any
	var findings finding.List
	if kind != nil {
		content, findings = schema.Validate(kind.Schema, node, subject(id))
		// The schema covers metadata but for the syntax of keys, so a second look would repeat its findings.
		if !findings.HasErrors() {
			findings = input.Check(node)
		} else if kind.ChecksPartialInput {
			return validation{partial: content, findings: findings}
		}
	} else {
		content, findings = node.Content(), r.checkPlain(id, node)
	}
	if findings.HasErrors() {
		return validation{findings: findings}
	}
	return validation{object: object.New(content, node), findings: findings}
}

// checkPlain checks a resource that has no schema here. The policy stage checks its fields.
func (r *Renderer) checkPlain(id object.ID, node *document.Node) finding.List {
	findings := append(input.NearMiss(node, r.Catalog), input.Check(node)...)
	if _, builtin := catalog.Builtin().Lookup(id.Group, id.Kind); !builtin && len(findings) == 0 {
		return input.AmbiguousWords(node)
	}
	return findings
}

// subject names an input at the start of a message.
func subject(id object.ID) string {
	return strings.TrimSpace(id.Kind + " " + id.Name)
}

func (res *resource) ref() generators.Ref {
	return generators.Ref(res.id)
}
