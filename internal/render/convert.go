package render

import (
	"fmt"
	"hash/maphash"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/jsonlike"
	"github.com/precast-run/precast/internal/memo"
	"github.com/precast-run/precast/internal/object"
)

// converted holds generated objects by a hash of their typed form. Most are
// alike across a fleet, and so are converted, encoded and hashed once.
var converted = memo.New[typedKey, *object.Object](2048)

// typedKey has 128 bits under keys that no input can know, so no two objects share one.
type typedKey struct {
	kind schema.GroupVersionKind
	hash [2]uint64
}

var hashKeys = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func newObject(generated generators.Object, from *resource) *object.Object {
	convert := func() *object.Object {
		content := contentOf(generated.Object)
		delete(content, "status")
		return object.New(content, nil)
	}
	var o object.Object
	if key, ok := typedDigest(generated.Object); ok {
		o = *converted.Get(key, convert)
	} else {
		o = *convert()
	}
	o.Origin = &traced{input: from.node, traces: generated.Traces, mirrors: o.ID == from.id}
	o.Predicted, o.Advice = generated.Predicted, generated.Advice
	return &o
}

// typedDigest hashes a built-in type's protobuf form, which is stable and far cheaper than its JSON.
func typedDigest(typed runtime.Object) (typedKey, bool) {
	message, ok := typed.(interface{ Marshal() ([]byte, error) })
	// A type of our own would inherit the method from its metadata alone.
	if !ok || !strings.HasPrefix(reflect.TypeOf(typed).Elem().PkgPath(), "k8s.io/api/") {
		return typedKey{}, false
	}
	data, err := message.Marshal()
	hash := [2]uint64{maphash.Bytes(hashKeys[0], data), maphash.Bytes(hashKeys[1], data)}
	return typedKey{kind: typed.GetObjectKind().GroupVersionKind(), hash: hash}, err == nil
}

// contentOf returns a generated value as JSON-like data that the caller owns.
func contentOf(value any) map[string]any {
	if u, ok := value.(runtime.Unstructured); ok {
		return runtime.DeepCopyJSON(u.UnstructuredContent())
	}
	content, err := jsonlike.Of(value)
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
