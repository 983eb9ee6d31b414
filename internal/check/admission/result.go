package admission

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-run/precast/internal/check/kubernetes"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// Verdict is a server's answer to a request.
type Verdict string

// The verdicts. An invalid object is refused before any policy sees it.
const (
	Allow   Verdict = "allow"
	Deny    Verdict = "deny"
	Invalid Verdict = "invalid"
)

// Result is the outcome of a request. It holds no locations, so it stands for
// every request that has the same Key.
type Result struct {
	// ID has the namespace that the request went to.
	ID      object.ID
	Verdict Verdict
	// Object and Old are as validating policies see them. Both are nil if the request did not get that far.
	Object, Old map[string]any
	// Mutation is nil unless a mutating policy changed the object.
	Mutation *Mutation
	// Matched is set when some policy had a say.
	Matched bool
	// Denials, Warnings and Audits are the failures under each action, in order of
	// policy, binding and validation. A server reports the first denial of any one binding.
	Denials, Warnings, Audits []Failure
	// AuditAnnotations are keyed "policy/key".
	AuditAnnotations map[string]string
	// Problems say why the object is invalid, and may hold warnings under any verdict.
	Problems finding.List
	// InvalidOld is set when the problems lie in the old object.
	InvalidOld bool
	// Checks are the validations that ran to a result.
	Checks []Check
}

// Mutation is the change that mutating policies made to an object.
type Mutation struct {
	Policies      []string
	Before, After map[string]any
}

// add records a failure under each of its policy's actions.
func (r *Result) add(f Failure, actions []v1.ValidationAction) {
	for _, action := range actions {
		switch action {
		case v1.Deny:
			r.Denials = append(r.Denials, f)
		case v1.Audit:
			r.Audits = append(r.Audits, f)
		case v1.Warn:
			warning := f
			warning.Doubt = ""
			// A server sends each text once.
			if !slices.ContainsFunc(r.Warnings, func(w Failure) bool { return w.AsWarning() == warning.AsWarning() }) {
				r.Warnings = append(r.Warnings, warning)
			}
		}
	}
}

func (r *Result) annotate(key, value string) {
	if r.AuditAnnotations == nil {
		r.AuditAnnotations = map[string]string{}
	}
	r.AuditAnnotations[key] = value
}

// Decide sets the verdict from the problems and the denials.
func (r *Result) Decide() {
	switch {
	case r.Problems.HasErrors():
		r.Verdict = Invalid
	case len(r.Denials) > 0:
		r.Verdict = Deny
	default:
		r.Verdict = Allow
	}
}

// Tolerate gives the verdict to the policies if the object only breaks the rules of its kind's fields, and turns
// those problems into warnings. It is for samples, which are often incomplete. The request needs KeepGoing.
func (r *Result) Tolerate() {
	// Only a webhook's policy gets to see an object in a version that is not served.
	isUnserved := r.Matched && len(r.Problems) > 0 && r.Problems[0].Rule == ruleUnserved
	if r.Object == nil && !isUnserved {
		return
	}
	tolerated := tolerate(r.Problems)
	if isUnserved {
		tolerated[0].Severity = finding.Warning
	}
	if !tolerated.HasErrors() {
		r.Problems = tolerated
		r.Decide()
	}
}

func tolerate(problems finding.List) finding.List {
	problems = slices.Clone(problems)
	for i, p := range problems {
		switch p.Rule {
		case kubernetes.RuleInvalidSpec, kubernetes.RuleLimitRange, catalog.RuleImmutable:
			problems[i].Severity = finding.Warning
		case kubernetes.RuleInvalidMetadata:
			if !strings.HasPrefix(p.Path, "metadata.") {
				problems[i].Severity = finding.Warning
			}
		}
	}
	return problems
}

// Findings places the result's problems in the inputs behind the request.
func (r *Result) Findings(request Request) finding.List {
	if r.InvalidOld {
		return request.Old.Place(r.Problems...)
	}
	return request.Subject().Place(r.Problems...)
}

// Failure is a policy's objection to a request.
type Failure struct {
	Policy string `json:"policy"`
	// Binding is empty when the policy itself is misconfigured.
	Binding string `json:"binding"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Param is the param that the policy ran with, as "namespace/name" or "name", if any.
	Param string `json:"param,omitempty"`
	// Validation indexes the policy's validations, or is -1 when none is the cause.
	Validation int `json:"-"`
	// Mutating is set when the policy is a MutatingAdmissionPolicy.
	Mutating bool `json:"mutating,omitempty"`
	// Kind and Source are set for a webhook's policy, and Expression too if one of its validations is the cause.
	Kind       string    `json:"kind,omitempty"`
	Source     object.ID `json:"-"`
	Expression string    `json:"-"`
	// Doubt says why the cluster may not give a denial, which is then among the warnings.
	Doubt string `json:"-"`
}

// AsDenial words the failure as a server does when it denies.
func (f Failure) AsDenial() string {
	switch {
	case f.Kind != "":
		return fmt.Sprintf("%s '%s' denied request: %s", f.Kind, f.Policy, f.Message)
	case f.Mutating && f.Reason == string(metav1.StatusReasonInternalError):
		return f.Message
	case f.Mutating && f.Binding == "":
		return fmt.Sprintf("policy %q denied request: %s", f.Policy, f.Message)
	case f.Mutating:
		return fmt.Sprintf("policy '%s' with binding '%s' denied request: %s", f.Policy, f.Binding, f.Message)
	case f.Binding == "":
		return fmt.Sprintf("ValidatingAdmissionPolicy '%s' denied request: %s", f.Policy, f.Message)
	}
	return fmt.Sprintf("ValidatingAdmissionPolicy '%s' with binding '%s' denied request: %s", f.Policy, f.Binding,
		f.Message)
}

// AsWarning words the failure as a server does when it warns.
func (f Failure) AsWarning() string {
	switch {
	case f.Doubt != "":
		return fmt.Sprintf("%s; but %s", f.AsDenial(), f.Doubt)
	case f.Kind != "":
		return fmt.Sprintf("Validation failed for %s '%s': %s", f.Kind, f.Policy, f.Message)
	}
	return fmt.Sprintf("Validation failed for ValidatingAdmissionPolicy '%s' with binding '%s': %s", f.Policy,
		f.Binding, f.Message)
}

// Check is the outcome of one validation.
type Check struct {
	Policy     string
	Validation int
	Passed     bool
	// Source is set for a webhook's policy.
	Source object.ID
}

// UnknownKindError reports a kind whose plural and scope are not known.
type UnknownKindError struct {
	Group, Kind string
	// Suggestion is a sentence, with a trailing space, about a known kind that is close, or empty.
	Suggestion string
}

func (e *UnknownKindError) Error() string {
	if e.Group == "" {
		return fmt.Sprintf("the kind %s of the core group is not known", e.Kind)
	}
	return fmt.Sprintf("the kind %s of the group %s is not known", e.Kind, e.Group)
}
