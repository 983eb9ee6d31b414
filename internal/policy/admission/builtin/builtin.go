// Package builtin presents objects of Kubernetes' own kinds as a server does to
// its admission policies. The server's code for this is in k8s.io/kubernetes,
// which cannot be imported, so tests compare this package with a real server.
package builtin

import (
	"fmt"
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/precast-run/precast/internal/core/jsonlike"
	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission/strict"
)

// Type is one version of a built-in kind, on one version of Kubernetes.
type Type struct {
	gvk    schema.GroupVersionKind
	goType reflect.Type
	minor  int
}

// TypeOf returns a kind's type on Kubernetes 1.minor, if there is a Go type for it.
func TypeOf(gvk schema.GroupVersionKind, minor int) (Type, bool) {
	goType, ok := scheme.Scheme.AllKnownTypes()[gvk]
	if gvk == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		goType, ok = reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](), true
	}
	return Type{gvk: gvk, goType: goType, minor: minor}, ok
}

// Unserved says why this version of Kubernetes does not serve the type, or returns "".
func (t Type) Unserved() string {
	typed := reflect.New(t.goType).Interface()
	if v, ok := typed.(interface{ APILifecycleRemoved() (int, int) }); ok {
		if _, minor := v.APILifecycleRemoved(); minor <= t.minor {
			return fmt.Sprintf("Kubernetes 1.%d removed it", minor)
		}
	}
	if v, ok := typed.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		if _, minor := v.APILifecycleIntroduced(); minor > t.minor {
			return fmt.Sprintf("it arrives in Kubernetes 1.%d", minor)
		}
	}
	return ""
}

// HasStatus reports whether the status is out of reach of a write to the object itself.
func (t Type) HasStatus() bool {
	_, ok := t.goType.FieldByName("Status")
	return ok
}

// Present returns a new object as policies see it when it is created. With
// keepStatus, a status that content has stays, as if it had been written since.
func (t Type) Present(content map[string]any, keepStatus bool) (map[string]any, problem.List) {
	typed := reflect.New(t.goType)
	if problems := strict.Decode(content, typed.Interface()); len(problems) > 0 {
		return nil, problems
	}
	// A kubelet registers its Node together with its status.
	resetStatus := content["status"] == nil || !keepStatus && t.gvk.Kind != "Node"
	if status := typed.Elem().FieldByName("Status"); status.IsValid() && resetStatus {
		status.SetZero()
	}
	Default(typed.Interface())
	t.prepare(typed.Interface(), keepStatus)

	presented, err := jsonlike.Of(typed.Interface(), jsonlike.Options{Like: content})
	if err != nil {
		return nil, problem.List{{Rule: "kubernetes/wrong-type", Message: err.Error(), Resolution: "Correct the value."}}
	}
	return presented, nil
}

// Default fills in the defaults of the API object that typed points to.
func Default(typed any) {
	visit(reflect.ValueOf(typed), setDefaults)
}

// visit calls f with a pointer to each struct in v, parents first.
func visit(v reflect.Value, f func(any)) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			visit(v.Elem(), f)
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Struct {
			for i := range v.Len() {
				visit(v.Index(i), f)
			}
		}
	case reflect.Struct:
		f(v.Addr().Interface())
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				visit(field, f)
			}
		}
	}
}

func setDefaults(v any) {
	defaultPodPart(v)
	defaultVolume(v)
	defaultWorkload(v)
	defaultNetwork(v)
	defaultAutoscaler(v)
	defaultConfiguration(v)
}

// fill sets a field that holds its zero value.
func fill[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

// fillPointer sets an optional field that is absent.
func fillPointer[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

// fillKey sets a map's entry that is absent.
func fillKey[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	if _, ok := (*m)[key]; !ok {
		(*m)[key] = value
	}
}
