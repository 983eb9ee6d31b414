package admission

import (
	"fmt"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/problem"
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
	// Matched is set when some policy had a say.
	Matched bool
	// Denials, Warnings and Audits are the failures under each action, in order of
	// policy, binding and validation. A server reports the first denial of any one binding.
	Denials, Warnings, Audits []Failure
	// AuditAnnotations are keyed "policy/key".
	AuditAnnotations map[string]string
	// Problems say why the object is invalid, and may hold warnings under any verdict.
	Problems problem.List
	// InvalidOld is set when the problems lie in the old object.
	InvalidOld bool
	// Checks are the validations that ran to a result.
	Checks []Check
}

// Findings places the result's problems in the inputs behind the request.
func (r *Result) Findings(request Request) finding.List {
	if r.InvalidOld {
		return r.Problems.Findings(request.Old)
	}
	return r.Problems.Findings(request.Subject())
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
}

// AsDenial words the failure as a server does when it denies.
func (f Failure) AsDenial() string {
	if f.Binding == "" {
		return fmt.Sprintf("ValidatingAdmissionPolicy '%s' denied request: %s", f.Policy, f.Message)
	}
	return fmt.Sprintf("ValidatingAdmissionPolicy '%s' with binding '%s' denied request: %s", f.Policy, f.Binding, f.Message)
}

// AsWarning words the failure as a server does when it warns.
func (f Failure) AsWarning() string {
	return fmt.Sprintf("Validation failed for ValidatingAdmissionPolicy '%s' with binding '%s': %s", f.Policy, f.Binding, f.Message)
}

// Check is the outcome of one validation.
type Check struct {
	Policy     string
	Validation int
	Passed     bool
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
