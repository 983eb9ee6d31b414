// Package celpolicy compiles validating and mutating admission policies, and their bindings.
package celpolicy

import (
	"context"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"

	"github.com/precast-run/precast/internal/check/kubernetes"
	"github.com/precast-run/precast/internal/core/finding"
)

// Policy is a policy that a server would store, ready to run.
type Policy struct {
	Name      string
	Match     *v1.MatchResources
	ParamKind *v1.ParamKind
	// One of the two hooks is set. It has no bindings and no params.
	Validating *validating.PolicyHook
	Mutating   *mutating.PolicyHook
	// source is the text of all its expressions.
	source string
}

// Binding is a binding that a server would store.
type Binding struct {
	Name, PolicyName string
	Match            *v1.MatchResources
	ParamRef         *v1.ParamRef
	// One of the two is set.
	Validating *v1.ValidatingAdmissionPolicyBinding
	Mutating   *v1.MutatingAdmissionPolicyBinding
}

// Compile returns the policy in content as Kubernetes 1.minor runs it, or the reasons to refuse it.
func Compile(kind kubernetes.Kind, content map[string]any, minor int) (*Policy, finding.List) {
	stored, problems := create(kind, content)
	if stored == nil {
		return nil, problems
	}
	c, err := newCompiler(minor)
	if err != nil {
		return nil, finding.List{
			finding.NewError(RuleCompile, finding.Field("spec"), err.Error(), "Report this as a bug in precast."),
		}
	}
	var policy Policy
	switch p := stored.(type) {
	case *v1.ValidatingAdmissionPolicy:
		policy = Policy{
			Name: p.Name, Match: p.Spec.MatchConstraints, ParamKind: p.Spec.ParamKind, Validating: c.validating(p),
		}
	case *v1.MutatingAdmissionPolicy:
		policy = Policy{
			Name: p.Name, Match: p.Spec.MatchConstraints, ParamKind: p.Spec.ParamKind, Mutating: c.mutating(p),
		}
	}
	if problems = append(problems, c.problems...); len(problems) > 0 {
		return nil, problems
	}
	policy.source = c.source.String()
	return &policy, nil
}

// ParseBinding returns the binding in content, or the reasons to refuse it.
func ParseBinding(kind kubernetes.Kind, content map[string]any) (*Binding, finding.List) {
	stored, problems := create(kind, content)
	if len(problems) > 0 {
		return nil, problems
	}
	if b, ok := stored.(*v1.MutatingAdmissionPolicyBinding); ok {
		return &Binding{
			Name: b.Name, PolicyName: b.Spec.PolicyName, Match: b.Spec.MatchResources, ParamRef: b.Spec.ParamRef,
			Mutating: b,
		}, nil
	}
	b := stored.(*v1.ValidatingAdmissionPolicyBinding)
	return &Binding{
		Name: b.Name, PolicyName: b.Spec.PolicyName, Match: b.Spec.MatchResources, ParamRef: b.Spec.ParamRef,
		Validating: b,
	}, nil
}

// create returns an object in version v1, which the dispatchers take. It is nil only if it cannot be decoded.
func create(kind kubernetes.Kind, content map[string]any) (runtime.Object, finding.List) {
	obj, problems := kind.Decode(content)
	if obj == nil {
		return nil, problems
	}
	obj.(metav1.Object).SetNamespace("")
	problems = kind.Create(context.Background(), obj)
	stored, err := kubernetes.Scheme.ConvertToVersion(obj, v1.SchemeGroupVersion)
	if err != nil {
		return nil, finding.List{
			finding.NewError("policy/unstorable", finding.Field(""), err.Error(), "Correct the object."),
		}
	}
	return stored, problems
}

// ReadsNamespace reports whether the policy may depend on more of a Namespace than its name.
func (p *Policy) ReadsNamespace() bool {
	return SelectsByNamespaceLabel(p.Match) || p.Mentions("namespaceObject")
}

// Mentions reports whether a word occurs in any of the policy's expressions.
func (p *Policy) Mentions(word string) bool {
	return strings.Contains(p.source, word)
}

// SelectsByNamespaceLabel reports whether match looks at a label of the Namespace other than its name.
func SelectsByNamespaceLabel(match *v1.MatchResources) bool {
	if match == nil || match.NamespaceSelector == nil {
		return false
	}
	for key := range match.NamespaceSelector.MatchLabels {
		if key != corev1.LabelMetadataName {
			return true
		}
	}
	return slices.ContainsFunc(match.NamespaceSelector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		return r.Key != corev1.LabelMetadataName
	})
}
