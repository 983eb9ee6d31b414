// Package admission gives the verdict that a cluster would give on a request,
// with the API server's own matcher, compiler and dispatcher.
package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission/custom"
	"github.com/precast-run/precast/internal/policy/admission/vap"
)

// DefaultKubernetes is the version of a cluster that names none.
const DefaultKubernetes = "1.34"

// Engine holds what clusters can share, so that equal policies and definitions
// are compiled once. It is safe for concurrent use.
type Engine struct {
	policies    resultCache[*vap.Policy]
	bindings    resultCache[*vap.Binding]
	definitions resultCache[*custom.Definition]
	// params holds parameter objects as policies see them.
	params     resultCache[map[string]any]
	namespaces resultCache[*corev1.Namespace]
}

// NewEngine returns an engine that has compiled nothing yet.
func NewEngine() *Engine {
	return &Engine{
		policies:    newCache[*vap.Policy](),
		bindings:    newCache[*vap.Binding](),
		definitions: newCache[*custom.Definition](),
		params:      newCache[map[string]any](),
		namespaces:  newCache[*corev1.Namespace](),
	}
}

func (e *Engine) policy(o *object.Object, minor int) (*vap.Policy, problem.List) {
	return e.policies.Get(memoKey{content: o.Digest(), minor: minor}, func() (*vap.Policy, problem.List) { return vap.Compile(o.Content, minor) })
}

func (e *Engine) binding(o *object.Object) (*vap.Binding, problem.List) {
	return e.bindings.Get(memoKey{content: o.Digest()}, func() (*vap.Binding, problem.List) { return vap.ParseBinding(o.Content) })
}

func (e *Engine) definition(o *object.Object) (*custom.Definition, problem.List) {
	return e.definitions.Get(memoKey{content: o.Digest()}, func() (*custom.Definition, problem.List) { return custom.Compile(o.Content) })
}

type memoKey struct {
	content, kind object.Digest
	minor         int
	// name is a version of the kind or, with no content, the name of a Namespace.
	name string
}

type resultCache[T any] = memo.Pairs[memoKey, T, problem.List]

func newCache[T any]() resultCache[T] {
	return memo.NewPairs[memoKey, T, problem.List](memo.DefaultSize)
}

// CheckKubernetes returns an error unless text is a version such as "1.34".
func CheckKubernetes(text string) error {
	_, err := minorOf(text)
	return err
}

func minorOf(text string) (int, error) {
	v, err := version.ParseGeneric(text)
	if err != nil || v.Major() != 1 || v.Minor() < 1 || v.Minor() > 999 {
		return 0, fmt.Errorf("%q is not a version of Kubernetes, such as %s", text, DefaultKubernetes)
	}
	return int(v.Minor()), nil
}
