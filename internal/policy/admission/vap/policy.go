// Package vap compiles ValidatingAdmissionPolicies, and refuses the policies
// and bindings that a server would refuse to store.
package vap

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"

	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission/builtin"
	"github.com/precast-run/precast/internal/policy/admission/strict"
)

const ruleUnstorable = "policy/unstorable"

// A server's limits on one policy.
const (
	maxMatchConditions   = 64
	maxAuditAnnotations  = 20
	maxAuditExpressionKB = 5
)

// Policy is a policy that a server would store, with its defaults, ready to run.
type Policy struct {
	*v1.ValidatingAdmissionPolicy
	Validator validating.Validator
	// source is the text of all its expressions.
	source string
}

// Compile returns the policy in content as Kubernetes 1.minor runs it, or the reasons to refuse it.
func Compile(content map[string]any, minor int) (*Policy, problem.List) {
	policy := &v1.ValidatingAdmissionPolicy{}
	if problems := decode(content, policy); len(problems) > 0 {
		return nil, problems
	}
	validator, problems := compileExpressions(policy, minor)
	if problems = append(unstorable(checkPolicy(policy)), problems...); len(problems) > 0 {
		return nil, problems
	}
	return &Policy{ValidatingAdmissionPolicy: policy, Validator: validator, source: expressionsOf(&policy.Spec).text()}, nil
}

// ReadsNamespace reports whether the policy may depend on more of a Namespace than its name.
func (p *Policy) ReadsNamespace() bool {
	return SelectsByNamespaceLabel(p.Spec.MatchConstraints) || p.Mentions("namespaceObject")
}

// Mentions reports whether a word occurs in any of the policy's expressions.
func (p *Policy) Mentions(word string) bool {
	return strings.Contains(p.source, word)
}

func decode(content map[string]any, into metav1.Object) problem.List {
	problems := strict.Decode(content, into)
	builtin.Default(into)
	into.SetNamespace("")
	return problems
}

func unstorable(errs field.ErrorList) problem.List {
	return problem.FromFieldErrors(ruleUnstorable, "Correct the field: a server would refuse to store this object.", errs)
}

// checker gathers the mistakes in a policy or a binding.
type checker struct {
	errs field.ErrorList
}

func (c *checker) add(errs ...*field.Error) {
	c.errs = append(c.errs, errs...)
}

func (c *checker) invalid(path *field.Path, value any, messages ...string) {
	for _, message := range messages {
		c.add(field.Invalid(path, value, message))
	}
}

// present requires text, and reports whether there is some.
func (c *checker) present(path *field.Path, text string) bool {
	if strings.TrimSpace(text) == "" {
		c.add(field.Required(path, ""))
		return false
	}
	return true
}

func (c *checker) unique(path *field.Path, name string, seen map[string]bool) {
	if seen[name] {
		c.add(field.Duplicate(path, name))
	}
	seen[name] = true
}

func (c *checker) metadata(meta *metav1.ObjectMeta) {
	c.add(validation.ValidateObjectMeta(meta, false, validation.NameIsDNSSubdomain, field.NewPath("metadata"))...)
}

func oneOf[T ~string](c *checker, path *field.Path, value T, supported ...T) {
	if !slices.Contains(supported, value) {
		c.add(field.NotSupported(path, value, supported))
	}
}

func checkPolicy(policy *v1.ValidatingAdmissionPolicy) field.ErrorList {
	c, spec, path := &checker{}, &policy.Spec, field.NewPath("spec")
	c.metadata(&policy.ObjectMeta)
	oneOf(c, path.Child("failurePolicy"), *spec.FailurePolicy, v1.Fail, v1.Ignore)
	if spec.ParamKind != nil {
		c.paramKind(path.Child("paramKind"), spec.ParamKind)
	}
	if spec.MatchConstraints == nil {
		c.add(field.Required(path.Child("matchConstraints"), ""))
	} else if c.matchResources(path.Child("matchConstraints"), spec.MatchConstraints); len(spec.MatchConstraints.ResourceRules) == 0 {
		c.add(field.Required(path.Child("matchConstraints", "resourceRules"), ""))
	}
	c.matchConditions(path.Child("matchConditions"), spec.MatchConditions)
	for i, variable := range spec.Variables {
		path := path.Child("variables").Index(i)
		c.present(path.Child("expression"), variable.Expression)
		if c.present(path.Child("name"), variable.Name) && !isIdentifier(variable.Name) {
			c.invalid(path.Child("name"), variable.Name, "must be a valid CEL identifier")
		}
	}
	if len(spec.Validations) == 0 && len(spec.AuditAnnotations) == 0 {
		c.add(field.Required(path.Child("validations"), "validations or auditAnnotations must contain at least one item"))
	}
	for i := range spec.Validations {
		c.validation(path.Child("validations").Index(i), &spec.Validations[i])
	}
	c.auditAnnotations(path.Child("auditAnnotations"), policy.Name, spec.AuditAnnotations)
	return c.errs
}

func (c *checker) paramKind(path *field.Path, kind *v1.ParamKind) {
	if c.present(path.Child("apiVersion"), kind.APIVersion) {
		gv, err := schema.ParseGroupVersion(kind.APIVersion)
		if err != nil {
			c.invalid(path.Child("apiVersion"), kind.APIVersion, err.Error())
		} else {
			if gv.Group != "" {
				c.invalid(path.Child("apiVersion"), gv.Group, content.IsDNS1123Subdomain(gv.Group)...)
			}
			c.invalid(path.Child("apiVersion"), gv.Version, utilvalidation.IsDNS1035Label(gv.Version)...)
		}
	}
	if c.present(path.Child("kind"), kind.Kind) {
		c.invalid(path.Child("kind"), kind.Kind, utilvalidation.IsDNS1035Label(strings.ToLower(kind.Kind))...)
	}
}

func (c *checker) matchConditions(path *field.Path, conditions []v1.MatchCondition) {
	if len(conditions) > maxMatchConditions {
		c.add(field.TooMany(path, len(conditions), maxMatchConditions))
	}
	names := map[string]bool{}
	for i, condition := range conditions {
		path := path.Index(i)
		c.present(path.Child("expression"), condition.Expression)
		if c.present(path.Child("name"), condition.Name) {
			c.invalid(path.Child("name"), condition.Name, content.IsLabelKey(condition.Name)...)
			c.unique(path.Child("name"), condition.Name, names)
		}
	}
}

func (c *checker) validation(path *field.Path, v *v1.Validation) {
	c.present(path.Child("expression"), v.Expression)
	if v.MessageExpression != "" {
		c.present(path.Child("messageExpression"), v.MessageExpression)
	}
	switch message := strings.TrimSpace(v.Message); {
	case v.Message != "" && message == "":
		c.invalid(path.Child("message"), v.Message, "must be non-empty if specified")
	case strings.ContainsAny(message, "\r\n"):
		c.invalid(path.Child("message"), v.Message, "must not contain line breaks")
	}
	if v.Reason != nil {
		oneOf(c, path.Child("reason"), *v.Reason, metav1.StatusReasonForbidden, metav1.StatusReasonInvalid, metav1.StatusReasonRequestEntityTooLarge)
	}
}

func (c *checker) auditAnnotations(path *field.Path, policy string, annotations []v1.AuditAnnotation) {
	if len(annotations) > maxAuditAnnotations {
		c.add(field.TooMany(path, len(annotations), maxAuditAnnotations))
	}
	keys := map[string]bool{}
	for i, annotation := range annotations {
		path := path.Index(i)
		c.invalid(path.Child("key"), annotation.Key, content.IsLabelKey(policy+"/"+annotation.Key)...)
		c.unique(path.Child("key"), annotation.Key, keys)
		if c.present(path.Child("valueExpression"), annotation.ValueExpression) && len(strings.TrimSpace(annotation.ValueExpression)) > maxAuditExpressionKB<<10 {
			c.add(field.Forbidden(path.Child("valueExpression"), fmt.Sprintf("must not exceed %d bytes in length", maxAuditExpressionKB<<10)))
		}
	}
}

const reservedWords = "true false null in as break const continue else for function if import let loop package namespace return var void while"

func isIdentifier(name string) bool {
	return len(content.IsCIdentifier(name)) == 0 && !slices.Contains(strings.Fields(reservedWords), name)
}
