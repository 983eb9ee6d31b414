package kyverno

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/admission/celpolicy"
	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// document is an object of Kyverno's. All versions of its kinds have the same fields.
type document[Spec any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec           `json:"spec"`
	Status            map[string]any `json:"status"`
}

type policySpec struct {
	MatchConstraints  *v1.MatchResources    `json:"matchConstraints"`
	MatchConditions   []v1.MatchCondition   `json:"matchConditions"`
	Variables         []v1.Variable         `json:"variables"`
	Validations       []v1.Validation       `json:"validations"`
	AuditAnnotations  []v1.AuditAnnotation  `json:"auditAnnotations"`
	FailurePolicy     v1.FailurePolicyType  `json:"failurePolicy"`
	ValidationActions []v1.ValidationAction `json:"validationActions"`
	Autogen           struct {
		PodControllers struct {
			Controllers []string `json:"controllers"`
		} `json:"podControllers"`
		ValidatingAdmissionPolicy toggle `json:"validatingAdmissionPolicy"`
	} `json:"autogen"`
	Evaluation struct {
		Mode       string `json:"mode"`
		Admission  toggle `json:"admission"`
		Background toggle `json:"background"`
	} `json:"evaluation"`
	WebhookConfiguration map[string]any `json:"webhookConfiguration"`
}

type toggle struct {
	Enabled *bool `json:"enabled"`
}

type exceptionSpec struct {
	PolicyRefs      []map[string]string `json:"policyRefs"`
	MatchConditions []v1.MatchCondition `json:"matchConditions"`
	Images          []string            `json:"images"`
	AllowedValues   []string            `json:"allowedValues"`
	// ExpiresAt is not read: a run does not depend on the clock.
	ExpiresAt      string            `json:"expiresAt"`
	ReportResult   string            `json:"reportResult"`
	EvaluationMode string            `json:"evaluationMode"`
	Properties     map[string]string `json:"properties"`
}

// modesForOtherInput are those of a policy that judges no objects. Kyverno takes any other mode for "Kubernetes".
var modesForOtherInput = []string{"JSON", "HTTP", "Envoy"}

// policy is a ValidatingPolicy with its exceptions.
type policy struct {
	problems []webhook.Problem
	// variants is empty unless the policy is in force. The first is the policy as it is written.
	variants []*variant
	// namespace is empty for a policy of the whole cluster.
	namespace               string
	actions                 []v1.ValidationAction
	text                    string
	looksUp, readsNamespace bool
}

// variant is a policy for the resources that it names, or one that Kyverno derives from it for pod controllers.
type variant struct {
	match       *admission.Match
	program     *webhook.Policy
	validations []string
}

// newPolicy takes a policy's object, and then those of its exceptions.
func newPolicy(objects []*object.Object) *policy {
	var own document[policySpec]
	p := &policy{problems: webhook.About(0, webhook.Decode(objects[0], &own)...)}
	if webhook.Disables(p.problems, 0) || slices.Contains(modesForOtherInput, own.Spec.Evaluation.Mode) {
		return p
	}
	if p.problems = append(p.problems, webhook.About(0, own.Spec.check()...)...); webhook.Disables(p.problems, 0) {
		return p
	}
	if objects[0].Kind == namespacedKind {
		p.namespace = cmp.Or(objects[0].Namespace, "default")
	}
	code := source{Namespace: p.namespace, Exceptions: map[int]namedException{}}
	parts := []any{objects[0].Content["spec"]}
	for i, o := range objects[1:] {
		var exception document[exceptionSpec]
		p.problems = append(p.problems, webhook.About(i+1, webhook.Decode(o, &exception)...)...)
		if !webhook.Disables(p.problems, i+1) {
			code.Exceptions[i+1] = namedException{o.Name, exception.Spec}
			parts = append(parts, exception.Spec.MatchConditions)
		}
	}
	p.actions, p.text = own.Spec.actions(), admission.DecidingText(objects...)
	wholeText := strings.ToLower(fmt.Sprintf("%v", parts))
	p.looksUp = lookup.MatchString(wholeText)
	p.readsNamespace = celpolicy.SelectsByNamespaceLabel(own.Spec.MatchConstraints) ||
		strings.Contains(wholeText, "namespaceobject")
	for _, code.Spec = range append([]policySpec{own.Spec}, forPodControllers(own.Spec)...) {
		v, problems := newVariant(code)
		if len(p.variants) == 0 {
			p.problems = append(p.problems, problems...)
		}
		if webhook.Disables(problems, 0) {
			break
		}
		p.variants = append(p.variants, v)
	}
	return p
}

var lookup = regexp.MustCompile(`resource\s*\.\s*(get|list)\s*\(`)

func newVariant(code source) (*variant, []webhook.Problem) {
	match, err := admission.NewMatch(*code.Spec.MatchConstraints)
	if err != nil {
		return nil, webhook.About(0, refusal("spec.matchConstraints", err.Error(), "Correct the selector."))
	}
	v := &variant{match: match}
	for _, validation := range code.Spec.Validations {
		v.validations = append(v.validations, validation.Expression)
	}
	var problems []webhook.Problem
	v.program, problems = sandbox.Compile(code)
	return v, problems
}

func (s policySpec) check() (problems finding.List) {
	if s.MatchConstraints == nil || len(s.MatchConstraints.ResourceRules) == 0 {
		problems = append(problems, refusal("spec.matchConstraints", "it has no resource rule",
			"Name what the policy is for under spec.matchConstraints.resourceRules."))
	} else {
		problems = append(problems, checkOperations(s.MatchConstraints.ResourceRules)...)
	}
	for i, action := range s.ValidationActions {
		if !slices.Contains([]v1.ValidationAction{v1.Deny, v1.Warn, v1.Audit}, action) {
			problems = append(problems, refusal(fmt.Sprintf("spec.validationActions[%d]", i),
				fmt.Sprintf("%q is not an action", action), "Write Deny, Warn or Audit."))
		}
	}
	return problems
}

func checkOperations(rules []v1.NamedRuleWithOperations) (problems finding.List) {
	known := []v1.OperationType{v1.OperationAll, v1.Create, v1.Update, v1.Delete, v1.Connect}
	isUnknown := func(operation v1.OperationType) bool { return !slices.Contains(known, operation) }
	for i, rule := range rules {
		if len(rule.Operations) == 0 || slices.ContainsFunc(rule.Operations, isUnknown) {
			problems = append(problems, finding.NewWarning(admission.RuleUnknownResource,
				finding.Field(fmt.Sprintf("spec.matchConstraints.resourceRules[%d].operations", i)),
				fmt.Sprintf("the operations %q are not those of requests, so the rule may match nothing",
					rule.Operations),
				"List some of CREATE, UPDATE, DELETE and CONNECT, in capitals."))
		}
	}
	return problems
}

func refusal(path, why, resolution string) finding.Finding {
	return finding.NewError(webhook.RuleUnstorable, finding.Field(path), "Kyverno refuses the policy: "+why, resolution)
}

func (s policySpec) actions() []v1.ValidationAction {
	switch isAdmission := s.Evaluation.Admission.Enabled; {
	case isAdmission != nil && !*isAdmission:
		return []v1.ValidationAction{v1.Audit}
	case len(s.ValidationActions) == 0:
		return []v1.ValidationAction{v1.Deny}
	}
	return s.ValidationActions
}
