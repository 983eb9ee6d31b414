package admission

import (
	"context"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission/builtin"
	"github.com/precast-run/precast/internal/policy/admission/custom"
	"github.com/precast-run/precast/internal/policy/admission/strict"
)

// Stand-ins for the metadata that a server makes up.
const (
	fixedUID  = "00000000-0000-4000-8000-000000000000"
	fixedTime = "2000-01-01T00:00:00Z"
)

// Present returns an object as a server would store it: decoded, pruned and
// with its defaults. The content is nil when the object cannot be decoded.
func (c *Cluster) Present(o *object.Object) (map[string]any, problem.List, error) {
	r, err := c.resourceOf(o)
	if err != nil {
		return nil, nil, err
	}
	content, problems := c.stored(r, o)
	return content, problems, nil
}

// Check returns why a server would refuse to create an object, policies aside.
func (c *Cluster) Check(ctx context.Context, o *object.Object) (problem.List, error) {
	call, err := c.resolve(Request{Object: o})
	if err != nil {
		return nil, err
	}
	_, _, problems := c.present(ctx, call)
	return problems, nil
}

// stored presents an object that the cluster already has, and so keeps its status and metadata.
func (c *Cluster) stored(r *resource, o *object.Object) (map[string]any, problem.List) {
	metadata := map[string]any{"uid": fixedUID, "creationTimestamp": fixedTime, "resourceVersion": "1"}
	for key, value := range object.Map(o.Content, "metadata") {
		if value != nil {
			metadata[key] = value
		}
	}
	if metadata["deletionTimestamp"] != nil && metadata["deletionGracePeriodSeconds"] == nil {
		metadata["deletionGracePeriodSeconds"] = int64(0)
	}
	return c.decode(r, o, metadata, true)
}

// serverOwned is the metadata that a client cannot set.
var serverOwned = []string{"uid", "creationTimestamp", "resourceVersion", "generation", "deletionTimestamp", "deletionGracePeriodSeconds"}

// sent presents an object that a client sends. Old is nil for a new one.
func (c *Cluster) sent(r *resource, o *object.Object, old map[string]any, keepStatus bool) (map[string]any, problem.List) {
	owned := map[string]any{"uid": fixedUID, "creationTimestamp": fixedTime}
	if old != nil {
		owned = object.Map(old, "metadata")
	}
	metadata := map[string]any{}
	maps.Copy(metadata, object.Map(o.Content, "metadata"))
	for _, key := range serverOwned {
		if metadata[key] = owned[key]; owned[key] == nil {
			delete(metadata, key)
		}
	}
	return c.decode(r, o, metadata, keepStatus)
}

// decode presents an object with other metadata, to which it adds what every object has.
func (c *Cluster) decode(r *resource, o *object.Object, metadata map[string]any, keepStatus bool) (map[string]any, problem.List) {
	p, problems := c.presenter(r)
	if len(problems) > 0 {
		return nil, problems
	}
	if written := o.Content["metadata"]; written != nil && object.Map(written) == nil {
		return nil, strict.Check(written, reflect.TypeFor[metav1.ObjectMeta](), "metadata")
	}
	// A name of the wrong type stays, to be reported.
	for key, value := range map[string]string{"name": nameOf(o), "namespace": r.namespaceOf(o)} {
		if _, isText := metadata[key].(string); isText || metadata[key] == nil {
			metadata[key] = value
		}
	}
	if metadata["managedFields"] == nil {
		metadata["managedFields"] = []any{map[string]any{
			"manager": DefaultUser, "operation": "Update", "apiVersion": r.gvk.GroupVersion().String(),
			"time": fixedTime, "fieldsType": "FieldsV1", "fieldsV1": map[string]any{},
		}}
	}
	content, problems := p.Present(object.Set(o.Content, metadata, "metadata"), keepStatus)
	if problems.Refuses() {
		return nil, problems
	}
	return content, problems
}

// present returns the object and the old object of a call as policies see them.
func (c *Cluster) present(ctx context.Context, call *call) (current, old map[string]any, problems problem.List) {
	r := call.resource
	if call.Object != nil && !call.hasBody {
		if problems = c.unstorable(call.Object); len(problems) > 0 {
			return nil, nil, problems
		}
	}
	if call.Old != nil {
		if old, problems = c.storedAs(r, call.Old); old == nil {
			return nil, nil, c.blameOld(call, problems)
		}
	}
	switch {
	case call.hasBody:
		return c.presentBody(call, old)
	case call.Operation == Delete:
		return nil, old, nil
	}
	// Most of a render is unchanged, and decoding is most of the cost.
	unchanged := old != nil && call.Old.Digest() == call.Object.Digest()
	if unchanged {
		current = old
	} else if current, problems = c.sent(r, call.Object, old, call.Subresource != ""); current == nil {
		return nil, nil, problems
	}
	p, _ := c.presenter(r)
	if call.Subresource == "status" && !p.HasStatus() && (r.typed != nil || r.definition != nil) {
		return nil, nil, noSubresource(r, "status")
	}
	if old != nil && !unchanged {
		current = updated(current, old, call.Subresource, p.HasStatus())
	}
	return current, old, append(problems, validate(ctx, p, current, old, call.Subresource)...)
}

// storedAs presents a stored object in the version of a request, which may not be its own.
func (c *Cluster) storedAs(r *resource, o *object.Object) (map[string]any, problem.List) {
	own, err := c.resourceOf(o)
	if err != nil || own.gvk == r.gvk {
		return c.stored(r, o)
	}
	if own.gvk.Kind == autoscalerKind && own.unserved() == nil {
		content, problems := c.stored(own, o)
		if content == nil {
			return nil, problems
		}
		return convert(content, r.gvk), nil
	}
	return c.stored(r, o.With(object.Set(o.Content, r.gvk.GroupVersion().String(), "apiVersion")))
}

// blameOld prefers the new object's own problems, since those are the ones to mend.
func (c *Cluster) blameOld(call *call, problems problem.List) problem.List {
	if call.Object != nil && !call.hasBody {
		if _, own := c.sent(call.resource, call.Object, nil, false); own.Refuses() {
			return own
		}
	}
	var blamed problem.List
	for _, p := range problems {
		p.Message = "in the old object, " + p.Message
		blamed = append(blamed, p)
	}
	call.invalidOld = true
	return blamed
}

// updated keeps what a write cannot change, and counts the generation.
func updated(current, old map[string]any, subresource string, hasStatus bool) map[string]any {
	switch {
	case subresource == "status":
		return withStatusOf(old, current)
	case subresource == "" && hasStatus:
		current = withStatusOf(current, old)
	}
	generation, counted := object.Get(old, "metadata", "generation").(int64)
	if counted && !reflect.DeepEqual(generational(current), generational(old)) {
		return object.Set(current, generation+1, "metadata", "generation")
	}
	return current
}

func withStatusOf(content, source map[string]any) map[string]any {
	content = object.Set(content, source["status"], "status")
	if source["status"] == nil {
		delete(content, "status")
	}
	return content
}

// generational returns the part of an object in which a change starts a new generation.
func generational(content map[string]any) map[string]any {
	var annotations any
	if id := object.IDOf(content); id.Group == "apps" && id.Kind == "Deployment" {
		annotations = object.Get(content, "metadata", "annotations")
	}
	return object.Set(content, annotations, "metadata")
}

func validate(ctx context.Context, p presenter, current, old map[string]any, subresource string) problem.List {
	var errs field.ErrorList
	var problems problem.List
	u, path := &unstructured.Unstructured{Object: current}, field.NewPath("metadata")
	switch t := p.(type) {
	case builtin.Type:
		errs = t.Validate(current)
	case *custom.Type:
		problems = t.Validate(ctx, current, old, subresource)
	}
	if previous := (&unstructured.Unstructured{Object: old}); old != nil && previous.GetDeletionTimestamp() != nil && !problems.Refuses() {
		errs = append(errs, validation.ValidateNoNewFinalizers(u.GetFinalizers(), previous.GetFinalizers(), path.Child("finalizers"))...)
	}
	return append(problems, problem.FromMetadataErrors(errs)...)
}
