package admission

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8sadmission "k8s.io/apiserver/pkg/admission"

	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/policy/admission/builtin"
)

// autoscalerKind is the one built-in kind of which a server serves two versions by default.
const autoscalerKind = "HorizontalPodAutoscaler"

// versions lets a rule for one version of a kind match the others. The library
// calls only the methods below, so the embedded interfaces stay nil.
type versions struct {
	runtime.ObjectConvertor
	call *call
}

func (c *call) objectInterfaces() k8sadmission.ObjectInterfaces {
	v := versions{call: c}
	return &k8sadmission.RuntimeObjectInterfaces{ObjectCreater: v, ObjectConvertor: v, EquivalentResourceMapper: v}
}

func (v versions) EquivalentResourcesFor(own schema.GroupVersionResource, _ string) []schema.GroupVersionResource {
	r := v.call.resource
	if _, isBuiltin := catalog.Builtin().Lookup(r.Group, r.gvk.Kind); isBuiltin && r.gvk.Kind != autoscalerKind {
		return nil
	}
	var all []schema.GroupVersionResource
	for _, version := range r.Versions {
		all = append(all, own.GroupResource().WithVersion(version))
	}
	return all
}

func (v versions) KindFor(other schema.GroupVersionResource, _ string) schema.GroupVersionKind {
	if v.call.hasBody {
		return gvkOf(v.call.Object)
	}
	return other.GroupVersion().WithKind(v.call.resource.gvk.Kind)
}

func (versions) New(gvk schema.GroupVersionKind) (runtime.Object, error) {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(gvk)
	return u, nil
}

func (versions) Convert(in, out, _ any) error {
	target := out.(*unstructured.Unstructured)
	target.Object = convert(in.(*unstructured.Unstructured).Object, target.GroupVersionKind())
	return nil
}

// convert changes only the apiVersion of a custom resource, as a server does without a webhook.
func convert(content map[string]any, to schema.GroupVersionKind) map[string]any {
	if to.Group == "autoscaling" {
		return builtin.ConvertAutoscaler(content)
	}
	return object.Set(content, to.GroupVersion().String(), "apiVersion")
}
