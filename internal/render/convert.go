package render

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/object"
)

func newObject(generated generators.Object, from *resource) *object.Object {
	content := contentOf(generated.Object)
	delete(content, "status")
	o := object.New(content, &traced{input: from.node, traces: generated.Traces, mirrors: object.IDOf(content) == from.id})
	o.Predicted, o.Advice = generated.Predicted, generated.Advice
	return o
}

// contentOf returns a generated value as JSON-like data that the caller owns.
func contentOf(value any) map[string]any {
	if u, ok := value.(runtime.Unstructured); ok {
		return runtime.DeepCopyJSON(u.UnstructuredContent())
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(value)
	if err != nil {
		panic(fmt.Sprintf("a generator made a %T that is not JSON: %v", value, err))
	}
	prune(content)
	return content
}

// prune removes what Go's types cannot leave out: nulls, and some empty structs that mean nothing.
func prune(value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			prune(field)
			m, isMap := field.(map[string]any)
			if field == nil || isMap && len(m) == 0 && (key == "resources" || key == "strategy" || key == "metadata") {
				delete(v, key)
			}
		}
	case []any:
		for _, item := range v {
			prune(item)
		}
	}
}
