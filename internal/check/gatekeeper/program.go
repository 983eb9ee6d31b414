package gatekeeper

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/frameworks/constraint/pkg/client"
	regodriver "github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/reviews"
	"github.com/open-policy-agent/frameworks/constraint/pkg/core/templates"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/types"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/check/rego"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

var sandbox = webhook.NewEngine("Gatekeeper", compile)

// source is a template with its constraints, by their index among the policy's objects.
type source struct {
	Template    map[string]any
	Constraints map[int]map[string]any
}

// program is the constraint framework, with one template. It lives in a worker.
type program struct {
	client *client.Client
	rego   *regodriver.Driver
	cel    *celDriver
}

func compile(s source) (webhook.Program, []webhook.Problem) {
	ctx := context.Background()
	// The loader has reported the problems of decoding.
	t, _ := decodeTemplate(object.New(s.Template, nil))
	p, err := newProgram()
	if err == nil {
		_, err = p.client.AddTemplate(ctx, t)
	}
	if len(p.cel.problems) > 0 {
		return nil, webhook.About(0, p.cel.problems...)
	}
	if err != nil {
		return nil, webhook.About(0, explainRego(t, err))
	}
	var problems []webhook.Problem
	for _, index := range slices.Sorted(maps.Keys(s.Constraints)) {
		if _, err := p.client.AddConstraint(ctx, &unstructured.Unstructured{Object: s.Constraints[index]}); err != nil {
			problems = append(problems, webhook.About(index, refusal("spec", err))...)
		}
	}
	return p, problems
}

func newProgram() (p *program, err error) {
	p = &program{cel: &celDriver{}}
	if p.rego, err = regodriver.New(regodriver.DisableBuiltins(rego.ImpureBuiltins()...)); err != nil {
		return p, err
	}
	p.client, err = client.NewClient(client.Targets(&target.K8sValidationTarget{}), client.Driver(p.cel),
		client.Driver(p.rego), client.EnforcementPoints(enforcementPoints...))
	return p, err
}

var (
	// regoError matches the place and the message of an error of OPA's. The framework passes those on only as text.
	regoError      = regexp.MustCompile(`(?:template|lib_(\d+)"\]):(\d+): rego_\w+: (.*)`)
	undefinedCalls = regexp.MustCompile(`undefined function ([\w.]+)`)
)

func explainRego(t *templates.ConstraintTemplate, err error) finding.Finding {
	parts := regoError.FindStringSubmatch(err.Error())
	if parts == nil {
		return refusal("spec.targets[0]", err)
	}
	path, code := "spec.targets[0].", t.Spec.Targets[0]
	if code.Rego == "" {
		path += fmt.Sprintf("code[%d].source.",
			slices.IndexFunc(code.Code, func(c templates.Code) bool { return c.Engine == "Rego" }))
	}
	if parts[1] == "" {
		path += "rego"
	} else {
		path += "libs[" + parts[1] + "]"
	}
	problem := finding.NewError(rego.RuleCompile, finding.Field(path), "the Rego does not compile: "+parts[3],
		"Correct the Rego at this line: until then the template's constraints protect nothing.")
	for _, call := range undefinedCalls.FindAllStringSubmatch(err.Error(), -1) {
		if call[1] == "external_data" || slices.Contains(rego.ImpureBuiltins(), call[1]) {
			problem = webhook.NotRun(path, call[1]+" depends on the network, the clock or chance")
		}
	}
	problem.Line, _ = strconv.Atoi(parts[2])
	return problem
}

// Judge implements [webhook.Program].
func (p *program) Judge(ctx context.Context, request *webhook.Request) (verdict webhook.Verdict, err error) {
	if request.Inventory != nil {
		defer asBefore(request)()
		if err := p.rego.AddData(ctx, target.Name, nil, request.Inventory); err != nil {
			return verdict, err
		}
	}
	admission := *request.Admission
	if admission.Kind.Group == "" && admission.Kind.Kind == "Namespace" {
		admission.Namespace = ""
	}
	var namespace map[string]any
	if request.Namespace != nil {
		if namespace, err = runtime.DefaultUnstructuredConverter.ToUnstructured(request.Namespace); err != nil {
			return verdict, err
		}
	}
	p.cel.request = request
	responses, err := p.client.Review(ctx, target.AugmentedReview{
		AdmissionRequest: &admission, Namespace: request.Namespace, Source: types.SourceTypeOriginal, IsAdmission: true,
	}, reviews.Namespace(namespace))
	if err != nil {
		return verdict, err
	}
	for _, result := range responses.Results() {
		verdict.Violations = append(verdict.Violations,
			webhook.Violation{Constraint: result.Constraint.GetName(), Message: result.Msg, Validation: -1})
	}
	slices.SortFunc(verdict.Violations, func(a, b webhook.Violation) int {
		return strings.Compare(a.Message, b.Message)
	})
	return verdict, nil
}

// asBefore takes an object that is being created out of the inventory, until restore is called.
func asBefore(request *webhook.Request) (restore func()) {
	if request.Admission.Operation != admissionv1.Create {
		return func() {}
	}
	namesakes, name := namesakesIn(request.Inventory, request.Object), request.Admission.Name
	stored, isStored := namesakes[name]
	delete(namesakes, name)
	return func() {
		if isStored {
			namesakes[name] = stored
		}
	}
}
