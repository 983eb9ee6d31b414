package vap

import (
	"slices"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-run/precast/internal/core/problem"
)

// Binding is a binding that a server would store, with its defaults.
type Binding = v1.ValidatingAdmissionPolicyBinding

// ParseBinding returns the binding in content, or the reasons to refuse it.
func ParseBinding(content map[string]any) (*Binding, problem.List) {
	binding := &Binding{}
	if problems := decode(content, binding); len(problems) > 0 {
		return nil, problems
	}
	if errs := checkBinding(binding); len(errs) > 0 {
		return nil, unstorable(errs)
	}
	return binding, nil
}

func checkBinding(binding *Binding) field.ErrorList {
	c, spec, path := &checker{}, &binding.Spec, field.NewPath("spec")
	c.metadata(&binding.ObjectMeta)
	if c.present(path.Child("policyName"), spec.PolicyName) {
		c.invalid(path.Child("policyName"), spec.PolicyName, content.IsDNS1123Subdomain(spec.PolicyName)...)
	}
	if spec.ParamRef != nil {
		c.paramRef(path.Child("paramRef"), spec.ParamRef)
	}
	if spec.MatchResources != nil {
		c.matchResources(path.Child("matchResources"), spec.MatchResources)
	}
	c.actions(path.Child("validationActions"), spec.ValidationActions)
	return c.errs
}

func (c *checker) paramRef(path *field.Path, ref *v1.ParamRef) {
	switch {
	case ref.Name != "" && ref.Selector != nil:
		c.add(field.Forbidden(path.Child("name"), "name and selector are mutually exclusive"))
	case ref.Name == "" && ref.Selector == nil:
		c.add(field.Required(path, "one of name or selector must be specified"))
	}
	c.invalid(path.Child("name"), ref.Name, content.IsPathSegmentName(ref.Name)...)
	c.selector(path.Child("selector"), ref.Selector)
	if action := ref.ParameterNotFoundAction; action == nil {
		c.add(field.Required(path.Child("parameterNotFoundAction"), "must be Allow or Deny"))
	} else {
		oneOf(c, path.Child("parameterNotFoundAction"), *action, v1.DenyAction, v1.AllowAction)
	}
}

func (c *checker) actions(path *field.Path, actions []v1.ValidationAction) {
	seen := map[string]bool{}
	for i, action := range actions {
		oneOf(c, path.Index(i), action, v1.Audit, v1.Deny, v1.Warn)
		c.unique(path.Index(i), string(action), seen)
	}
	if len(actions) == 0 {
		c.add(field.Required(path, "at least one validation action is required"))
	}
	if slices.Contains(actions, v1.Deny) && slices.Contains(actions, v1.Warn) {
		c.invalid(path, actions, "must not contain both Deny and Warn")
	}
}
