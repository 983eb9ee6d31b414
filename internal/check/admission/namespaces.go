package admission

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/precast-run/precast/internal/check/admission/celpolicy"
	"github.com/precast-run/precast/internal/check/strict"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// namespaceLister serves the one Namespace that a call can ask for.
type namespaceLister struct {
	namespace func() (*corev1.Namespace, error)
}

func (l namespaceLister) Get(string) (*corev1.Namespace, error) {
	return l.namespace()
}

func (namespaceLister) List(labels.Selector) ([]*corev1.Namespace, error) {
	return nil, errors.ErrUnsupported
}

// namespaceObject returns the call's Namespace, or nil if the cluster was not given it.
func (c *Cluster) namespaceObject(call *call) *object.Object {
	if call.resource.gvk.GroupKind() == namespaceKind {
		return call.Old
	}
	return c.namespaces[call.namespace()]
}

// namespace takes a Namespace that it was not given to exist, with no labels but its name.
func (c *Cluster) namespace(call *call) (*corev1.Namespace, error) {
	o, key := c.namespaceObject(call), memoKey{name: call.namespace(), minor: c.minor}
	if o != nil {
		key.content = o.Digest()
	}
	namespace, problems := c.engine.namespaces.Get(key, func() (*corev1.Namespace, finding.List) {
		if o == nil {
			o = object.New(map[string]any{
				"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": key.name},
			}, nil)
		}
		content, problems := c.storedContent(c.served("v1", "Namespace"), o)
		namespace := &corev1.Namespace{}
		return namespace, append(problems, strict.Decode(content, namespace)...)
	})
	if len(problems) > 0 {
		return nil, fmt.Errorf("the Namespace %s is not valid: %s", key.name, problems[0].Message)
	}
	return namespace, nil
}

// assumedNamespace warns when the verdict rests on a Namespace that the cluster was not given.
func (c *Cluster) assumedNamespace(call *call, candidates []*boundPolicy) finding.List {
	if !c.assumesNamespace(call) {
		return nil
	}
	for _, p := range candidates {
		if p.ReadsNamespace() || slices.ContainsFunc(p.bindings, func(b binding) bool {
			return celpolicy.SelectsByNamespaceLabel(b.Match)
		}) {
			return finding.List{assumedFor(p.Name, call)}
		}
	}
	return nil
}

func (c *Cluster) assumesNamespace(call *call) bool {
	return call.target.Namespace != "" && c.namespaceObject(call) == nil
}

func assumedFor(policy string, call *call) finding.Finding {
	return finding.NewWarning(RuleAssumedNamespace, finding.Field("metadata.namespace"),
		fmt.Sprintf("the policy %s depends on the Namespace %s, which is not given and is taken to have no labels",
			policy, call.target.Namespace),
		"Put the Namespace, with its labels, beside the policies.")
}

// RuleAssumedNamespace is the rule of the warning about a Namespace that was not given.
const RuleAssumedNamespace = "policy/assumed-namespace"
