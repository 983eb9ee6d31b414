package admission

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/precast-run/precast/internal/check/admission/custom"
	"github.com/precast-run/precast/internal/check/kubernetes"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

const ruleUnserved = "kubernetes/unserved-version"

// resource is one version of a kind, as a cluster knows it.
type resource struct {
	catalog.Kind
	gvk schema.GroupVersionKind
	// typed is nil for a kind that Kubernetes has no Go type for.
	typed *kubernetes.Kind
	// definition is nil for a kind that has no CustomResourceDefinition in the cluster.
	definition *object.Object
}

func gvkOf(o *object.Object) schema.GroupVersionKind {
	apiVersion := object.Text(o.Content, "apiVersion")
	return groupKind(o).WithVersion(apiVersion[strings.Index(apiVersion, "/")+1:])
}

func (c *Cluster) resourceOf(o *object.Object) (*resource, error) {
	return c.resource(gvkOf(o))
}

func (c *Cluster) resource(gvk schema.GroupVersionKind) (*resource, error) {
	kind, ok := c.catalog.Lookup(gvk.Group, gvk.Kind)
	if !ok {
		return nil, &UnknownKindError{Group: gvk.Group, Kind: gvk.Kind, Suggestion: c.suggest(gvk)}
	}
	r := &resource{Kind: kind, gvk: gvk, definition: c.definitions[gvk.GroupKind()]}
	if typed, ok := kubernetes.KindOf(gvk, c.minor); ok && r.definition == nil {
		r.typed = &typed
	}
	return r, nil
}

// Serves reports whether the cluster serves a version of a kind.
func (c *Cluster) Serves(apiVersion, kind string) bool {
	return c.served(apiVersion, kind) != nil
}

// HasDefinition reports whether the cluster holds a CustomResourceDefinition of an object's kind.
func (c *Cluster) HasDefinition(id object.ID) bool {
	return c.definitions[schema.GroupKind{Group: id.Group, Kind: id.Kind}] != nil
}

// HasPolicies reports whether the cluster holds any admission policy.
func (c *Cluster) HasPolicies() bool {
	return len(c.policies) > 0 || c.HasWebhooks()
}

func (c *Cluster) served(apiVersion, kind string) *resource {
	r, err := c.resource(schema.FromAPIVersionAndKind(apiVersion, kind))
	if err != nil || r.unserved() != nil {
		return nil
	}
	return r
}

func (c *Cluster) suggest(gvk schema.GroupVersionKind) string {
	var siblings []string
	for _, kind := range c.catalog.All() {
		if kind.Group == gvk.Group {
			siblings = append(siblings, kind.Kind)
		} else if kind.Kind == gvk.Kind && len(kind.Versions) > 0 && mayMean(gvk.Group, kind.Group) {
			return fmt.Sprintf("Did you mean the apiVersion %q? ",
				schema.GroupVersion{Group: kind.Group, Version: kind.Versions[0]})
		}
	}
	return finding.DidYouMean(gvk.Kind, siblings)
}

// mayMean reports whether a group may be written in place of another. Vendors reuse the names of kinds.
func mayMean(written, group string) bool {
	_, isClose := finding.Closest(written, []string{group})
	return isClose || !strings.Contains(written, ".") || strings.HasSuffix(written, ".k8s.io")
}

func (r *resource) gvr() schema.GroupVersionResource {
	return r.gvk.GroupVersion().WithResource(r.Plural)
}

// namespaceOf returns the namespace that an object lands in, as kubectl would send it.
func (r *resource) namespaceOf(o *object.Object) string {
	if !r.Namespaced {
		return ""
	}
	return cmp.Or(o.Namespace, "default")
}

// unserved returns a problem if the cluster does not serve this version of the kind.
func (r *resource) unserved() finding.List {
	reason := ""
	switch {
	case r.gvk.Version == "":
		reason = "it names no version"
	case (len(r.Versions) > 0 || r.definition != nil) && !slices.Contains(r.Versions, r.gvk.Version):
		reason = "the kind's versions are " + cmp.Or(strings.Join(r.Versions, ", "), "all switched off")
	case r.typed != nil:
		reason = r.typed.Unserved()
	}
	if reason == "" {
		return nil
	}
	return r.unservedBecause(reason)
}

func (r *resource) unservedBecause(reason string) finding.List {
	return finding.List{
		finding.NewError(ruleUnserved, finding.Field("apiVersion"),
			fmt.Sprintf("the cluster does not serve %s as %s: %s", r.gvk.Kind, r.gvk.GroupVersion(), reason),
			"Move the object to a version that the cluster serves."),
	}
}

// digest covers all that the cluster knows of the kind.
func (r *resource) digest() object.Digest {
	if r.definition != nil {
		return r.definition.Digest()
	}
	text := appendCounted(strconv.AppendBool(make([]byte, 0, 128), r.Namespaced), r.Plural)
	return sha256.Sum256(appendCounted(text, r.Versions...))
}

// strategy is what a server does with the objects of one kind. Its methods pass a decoded object between them.
type strategy interface {
	Decode(content map[string]any) (runtime.Object, finding.List)
	Prepare(ctx context.Context, obj runtime.Object)
	Create(ctx context.Context, obj runtime.Object) finding.List
	Update(ctx context.Context, obj, old runtime.Object, subresource string) finding.List
	Content(obj runtime.Object, like map[string]any) map[string]any
	HasStatus() bool
	TypeConverter() managedfields.TypeConverter
}

// strategy returns a kubernetes.Kind or a *custom.Type, or why the cluster cannot take the kind.
func (c *Cluster) strategy(r *resource) (strategy, finding.List) {
	if problems := r.unserved(); len(problems) > 0 {
		return nil, problems
	}
	if r.typed != nil {
		return *r.typed, nil
	}
	if r.definition == nil {
		return custom.Schemaless(), nil
	}
	definition, problems := c.engine.definition(r.definition, c.minor)
	if len(problems) > 0 {
		return nil, brokenDefinition(problems[0].Message)
	}
	t, err := definition.Type(r.gvk.Version)
	if err != nil {
		return nil, brokenDefinition(err.Error())
	}
	return t, nil
}

func brokenDefinition(reason string) finding.List {
	return finding.List{finding.NewError("kubernetes/invalid-crd", finding.Field("kind"),
		"a server would refuse the kind's CustomResourceDefinition: "+reason, "Correct the CustomResourceDefinition.")}
}
