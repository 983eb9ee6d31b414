package admission

import (
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission/builtin"
	"github.com/precast-run/precast/internal/policy/admission/custom"
	"github.com/precast-run/precast/internal/policy/admission/strict"
)

// presentBody presents a call whose object is of a subresource's own kind.
func (c *Cluster) presentBody(call *call, parent map[string]any) (current, old map[string]any, problems problem.List) {
	gvk := gvkOf(call.Object)
	typed, ok := builtin.TypeOf(gvk, c.minor)
	if !ok || gvk.Version != "v1" {
		return nil, nil, (&resource{gvk: gvk}).unservedBecause("its only version is v1")
	}
	content := maps.Clone(call.Object.Content)
	switch call.Operation {
	case Connect:
		// Options have no metadata: it served to name the parent.
		delete(content, "metadata")
	case Update:
		if old = c.scaleOf(call.resource, parent); old == nil {
			return nil, nil, noSubresource(call.resource, "scale")
		}
		content["metadata"], content["status"] = old["metadata"], old["status"]
		old, _ = typed.Present(old, true)
	default:
		content = object.Set(object.Set(content, call.target.Name, "metadata", "name"), call.target.Namespace, "metadata", "namespace")
	}
	current, problems = typed.Present(content, true)
	return current, old, problems
}

// scaleOf returns the Scale of a stored object, or nil if its kind has none.
func (c *Cluster) scaleOf(r *resource, parent map[string]any) map[string]any {
	at := func(path string) any { return object.Get(parent, strings.Split(strings.TrimPrefix(path, "."), ".")...) }
	wanted, running, selector := at("spec.replicas"), at("status.replicas"), any(nil)
	p, _ := c.presenter(r)
	if t, isCustom := p.(*custom.Type); isCustom && t.Scale != nil {
		wanted, running = at(t.Scale.SpecReplicasPath), at(t.Scale.StatusReplicasPath)
		if t.Scale.LabelSelectorPath != nil {
			selector = at(*t.Scale.LabelSelectorPath)
		}
	} else if wanted == nil || r.definition != nil {
		return nil
	} else if !isCustom {
		selector = selectorText(r, object.Map(parent, "spec", "selector"))
	}
	metadata := map[string]any{}
	for _, key := range []string{"name", "namespace", "uid", "resourceVersion", "creationTimestamp"} {
		metadata[key] = object.Get(parent, "metadata", key)
	}
	return map[string]any{
		"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata,
		"spec": map[string]any{"replicas": wanted}, "status": map[string]any{"replicas": running, "selector": selector},
	}
}

func selectorText(r *resource, content map[string]any) string {
	if r.gvk.Kind == "ReplicationController" {
		content = map[string]any{"matchLabels": content}
	}
	var selector metav1.LabelSelector
	if len(strict.Decode(content, &selector)) == 0 {
		if parsed, err := metav1.LabelSelectorAsSelector(&selector); err == nil {
			return parsed.String()
		}
	}
	return labels.Nothing().String()
}

func noSubresource(r *resource, subresource string) problem.List {
	return problem.List{{
		Rule: "kubernetes/no-subresource", Path: "kind", Message: fmt.Sprintf("%s has no subresource %s", r.Plural, subresource),
		Resolution: "Update the object itself, or add the subresource to the kind's CustomResourceDefinition.",
	}}
}
