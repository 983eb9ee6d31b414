package kyverno

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/core/object"
)

// inventoryOf lays a cluster's objects out by resource, namespace and name. A kind leads to its resource.
func inventoryOf(objects []admission.Stored) map[string]any {
	byResource, resources := map[string]map[string]map[string]any{}, map[string]string{}
	for _, o := range objects {
		id, resource := object.IDOf(o.Content), o.Resource.String()
		resources[schema.GroupKind{Group: id.Group, Kind: id.Kind}.String()] = o.Resource.Resource
		if byResource[resource] == nil {
			byResource[resource] = map[string]map[string]any{}
		}
		if byResource[resource][id.Namespace] == nil {
			byResource[resource][id.Namespace] = map[string]any{}
		}
		byResource[resource][id.Namespace][id.Name] = o.Content
	}
	return map[string]any{"objects": byResource, "resources": resources}
}

// lookups answers the calls of the library "resource" from a request's inventory.
type lookups struct {
	*webhook.Request
	// missing names the last object that was asked for and not found.
	missing string
}

func groupResource(apiVersion, resource string) schema.GroupResource {
	return schema.GroupResource{Group: object.GroupOf(apiVersion), Resource: resource}
}

// stored returns nil for the object that the request creates, as the server does not have that yet.
func (l *lookups) stored(resource schema.GroupResource, namespace, name string) *unstructured.Unstructured {
	content := object.Map(l.Inventory, "objects", resource.String(), namespace, name)
	if content == nil || l.Admission.Operation == admissionv1.Create && object.IDOf(content) == object.IDOf(l.Object) {
		return nil
	}
	return &unstructured.Unstructured{Object: content}
}

func (l *lookups) GetResource(apiVersion, resource, namespace, name string) (*unstructured.Unstructured, error) {
	if found := l.stored(groupResource(apiVersion, resource), namespace, name); found != nil {
		return found, nil
	}
	l.missing = fmt.Sprintf("%q among the %s", path.Join(namespace, name), resource)
	return nil, apierrors.NewNotFound(groupResource(apiVersion, resource), name)
}

func (l *lookups) ListResources(
	apiVersion, resource, namespace string, wanted map[string]string,
) (*unstructured.UnstructuredList, error) {
	list, selector := &unstructured.UnstructuredList{}, labels.SelectorFromSet(wanted)
	byNamespace := object.Map(l.Inventory, "objects", groupResource(apiVersion, resource).String())
	namespaces := []string{namespace}
	if namespace == "" {
		namespaces = slices.Sorted(maps.Keys(byNamespace))
	}
	for _, namespace := range namespaces {
		for _, name := range slices.Sorted(maps.Keys(object.Map(byNamespace, namespace))) {
			o := l.stored(groupResource(apiVersion, resource), namespace, name)
			if o != nil && selector.Matches(labels.Set(o.GetLabels())) {
				list.Items = append(list.Items, *o)
			}
		}
	}
	return list, nil
}

// PostResource is never called, since a policy that has such a call is not run.
func (*lookups) PostResource(string, string, string, map[string]any) (*unstructured.Unstructured, error) {
	return nil, errors.ErrUnsupported
}

// ToGVR may guess the plural of a kind that the cluster has no objects of, as a lookup then finds none in any case.
func (l *lookups) ToGVR(apiVersion, kind string) (*schema.GroupVersionResource, error) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	resource, _ := meta.UnsafeGuessKindToResource(gvk)
	resource.Resource = cmp.Or(object.Text(l.Inventory, "resources", gvk.GroupKind().String()), resource.Resource)
	return &resource, nil
}
