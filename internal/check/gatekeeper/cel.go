package gatekeeper

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/reviews"
	"github.com/open-policy-agent/frameworks/constraint/pkg/core/templates"
	"github.com/open-policy-agent/frameworks/constraint/pkg/types"
	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8sadmission "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/precast-run/precast/internal/check/admission/celpolicy"
	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/check/strict"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

const celEngine = "K8sNativeValidation"

// celSource is the code of that engine.
type celSource struct {
	Validations   []v1.Validation       `json:"validations"`
	FailurePolicy *v1.FailurePolicyType `json:"failurePolicy"`
	Variables     []v1.Variable         `json:"variables"`
	// Gatekeeper reads this key in the singular.
	MatchConditions []v1.MatchCondition `json:"matchCondition"`
	GenerateVAP     *bool               `json:"generateVAP"`
}

// unknownKeys warns of what Gatekeeper drops from a template's CEL in silence.
func unknownKeys(t *templates.ConstraintTemplate) (problems finding.List) {
	index := celIndex(t)
	path := fmt.Sprintf("spec.targets[0].code[%d].source", index)
	for _, p := range strict.Check(t.Spec.Targets[0].Code[index].Source.Value, reflect.TypeFor[celSource](), path) {
		if p.Rule == strict.RuleUnknownField {
			p.Severity = finding.Warning
			problems = append(problems, p)
		}
	}
	return problems
}

// givenVariables are those that Gatekeeper puts before a template's own.
var givenVariables = []v1.Variable{
	{Name: "anyObject", Expression: "object == null ? oldObject : object"},
	{Name: "params", Expression: "has(params.spec) && has(params.spec.parameters) ? params.spec.parameters : null"},
}

// celDriver runs the CEL of one template with the API server's validator.
// Gatekeeper's own driver is built for another version of Kubernetes.
type celDriver struct {
	// A client that only adds and reviews calls none of the interface's other methods.
	drivers.Driver

	validator validating.Validator
	problems  finding.List
	// request is the one under review.
	request *webhook.Request
}

func (*celDriver) Name() string { return celEngine }

func (*celDriver) AddConstraint(context.Context, *unstructured.Unstructured) error { return nil }

func (d *celDriver) AddTemplate(_ context.Context, t *templates.ConstraintTemplate) error {
	var code celSource
	index := celIndex(t)
	content := object.Map(t.Spec.Targets[0].Code[index].Source.Value)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &code); err != nil {
		return err
	}
	policy := &v1.ValidatingAdmissionPolicy{Spec: v1.ValidatingAdmissionPolicySpec{
		ParamKind: &v1.ParamKind{}, Validations: code.Validations, FailurePolicy: code.FailurePolicy,
		MatchConditions: code.MatchConditions, Variables: slices.Concat(givenVariables, code.Variables),
	}}
	d.validator, d.problems = celpolicy.Validator(policy)
	for i, p := range d.problems {
		path := fmt.Sprintf("spec.targets[0].code[%d].source.%s", index, pathInSource(p.Path))
		d.problems[i].Path, d.problems[i].Message = path, strings.Replace(p.Message, p.Path, path, 1)
	}
	return nil
}

// pathInSource leads from a field of the admission policy back to that of the code.
func pathInSource(path string) string {
	var index int
	if _, err := fmt.Sscanf(path, "spec.variables[%d]", &index); err == nil {
		return fmt.Sprintf("variables[%d].expression", index-len(givenVariables))
	}
	return strings.Replace(strings.TrimPrefix(path, "spec."), "matchConditions", "matchCondition", 1)
}

func (d *celDriver) Query(
	ctx context.Context, target string, constraints []*unstructured.Unstructured, _ any, _ ...reviews.ReviewOpt,
) (*drivers.QueryResponse, error) {
	ctx = celpolicy.WithRecursionGuard(ctx)
	attributes, response := attributesOf(d.request), &drivers.QueryResponse{}
	for _, c := range constraints {
		result := d.validator.Validate(ctx, attributes.GetResource(), attributes, c, d.request.Namespace,
			celconfig.RuntimeCELCostBudget, nil)
		for _, decision := range result.Decisions {
			if decision.Action == validating.ActionDeny {
				response.Results = append(response.Results,
					&types.Result{Target: target, Msg: decision.Message, Constraint: c})
			}
		}
	}
	return response, nil
}

func attributesOf(request *webhook.Request) *k8sadmission.VersionedAttributes {
	asObject := func(content map[string]any) runtime.Object {
		if content == nil {
			return nil
		}
		return &unstructured.Unstructured{Object: content}
	}
	r, current, old := request.Admission, asObject(request.Object), asObject(request.OldObject)
	who := &user.DefaultInfo{
		Name: r.UserInfo.Username, UID: r.UserInfo.UID, Groups: r.UserInfo.Groups, Extra: map[string][]string{},
	}
	for key, values := range r.UserInfo.Extra {
		who.Extra[key] = values
	}
	kind := schema.GroupVersionKind(r.Kind)
	return &k8sadmission.VersionedAttributes{
		Attributes: k8sadmission.NewAttributesRecord(current, old, kind, r.Namespace, r.Name,
			schema.GroupVersionResource(r.Resource), r.SubResource, k8sadmission.Operation(r.Operation), nil, false,
			who),
		VersionedKind: kind, VersionedObject: k8sadmission.NewLazyObject(current),
		VersionedOldObject: k8sadmission.NewLazyObject(old),
	}
}
