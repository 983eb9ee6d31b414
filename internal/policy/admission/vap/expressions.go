package vap

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/version"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/precast-run/precast/internal/core/problem"
)

const ruleCompile = "policy/cel"

// expression is a CEL expression of a policy, and the variables that it may use.
type expression struct {
	plugincel.ExpressionAccessor
	path     string
	declared plugincel.OptionalVariableDeclarations
}

// expressions holds a policy's expressions by their part. Messages line up
// with validations, and have no accessor where a validation has none.
type expressions struct {
	conditions, variables, validations, messages, annotations []expression
}

func expressionsOf(spec *v1.ValidatingAdmissionPolicySpec) expressions {
	var e expressions
	all := plugincel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	noAuthorizer := plugincel.OptionalVariableDeclarations{HasParams: all.HasParams}
	for i := range spec.MatchConditions {
		accessor := (*matchconditions.MatchCondition)(&spec.MatchConditions[i])
		e.conditions = append(e.conditions, expression{accessor, fmt.Sprintf("spec.matchConditions[%d].expression", i), all})
	}
	for i, v := range spec.Variables {
		accessor := &validating.Variable{Name: v.Name, Expression: v.Expression}
		e.variables = append(e.variables, expression{accessor, fmt.Sprintf("spec.variables[%d].expression", i), all})
	}
	for i, v := range spec.Validations {
		accessor := &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason}
		e.validations = append(e.validations, expression{accessor, fmt.Sprintf("spec.validations[%d].expression", i), all})
		message := expression{nil, fmt.Sprintf("spec.validations[%d].messageExpression", i), noAuthorizer}
		if v.MessageExpression != "" {
			message.ExpressionAccessor = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
		e.messages = append(e.messages, message)
	}
	for i, a := range spec.AuditAnnotations {
		accessor := &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression}
		e.annotations = append(e.annotations, expression{accessor, fmt.Sprintf("spec.auditAnnotations[%d].valueExpression", i), all})
	}
	return e
}

func (e expressions) text() string {
	var text strings.Builder
	for _, x := range slices.Concat(e.conditions, e.variables, e.validations, e.messages, e.annotations) {
		if x.ExpressionAccessor != nil {
			text.WriteString(x.GetExpression() + "\n")
		}
	}
	return text.String()
}

// compileExpressions compiles twice, as a server does. It stores only what the
// release before it could run too, and runs that with all of its libraries.
func compileExpressions(policy *v1.ValidatingAdmissionPolicy, minor int) (validating.Validator, problem.List) {
	base := environment.MustBaseEnvSet(version.MajorMinor(1, uint(minor-1)))
	compiler, err := plugincel.NewCompositedCompiler(base)
	if err != nil {
		return nil, problem.List{{Rule: ruleCompile, Path: "spec", Message: err.Error(), Resolution: "Report this as a bug in precast."}}
	}
	compiler.Compiler = guardingCompiler{compiler.Compiler}
	e := expressionsOf(&policy.Spec)

	var problems problem.List
	lint := func(c plugincel.Compiler, list []expression) {
		for _, x := range list {
			if x.ExpressionAccessor == nil || strings.TrimSpace(x.GetExpression()) == "" {
				continue
			}
			if err := c.CompileCELExpression(x.ExpressionAccessor, x.declared, environment.NewExpressions).Error; err != nil {
				tooNew := c.CompileCELExpression(x.ExpressionAccessor, x.declared, environment.StoredExpressions).Error == nil
				problems = append(problems, explain(x.path, err, tooNew, minor))
			}
		}
	}
	if len(e.conditions) > 0 {
		// This compiler has no variables, which a server does not let conditions use.
		lint(plugincel.NewCompiler(base), e.conditions)
	}
	for i, x := range e.variables {
		lint(compiler, e.variables[i:i+1])
		compiler.CompileAndStoreVariable(x.ExpressionAccessor.(*validating.Variable), x.declared, environment.StoredExpressions)
	}
	lint(compiler, e.validations)
	lint(compiler, e.messages)
	lint(compiler, e.annotations)
	if len(problems) > 0 {
		return nil, problems
	}

	var matcher matchconditions.Matcher
	if len(e.conditions) > 0 {
		matcher = matchconditions.NewMatcher(evaluator(compiler, e.conditions), policy.Spec.FailurePolicy, "policy", "validate", policy.Name)
	}
	return validating.NewValidator(evaluator(compiler, e.validations), matcher, evaluator(compiler, e.annotations),
		evaluator(compiler, e.messages), policy.Spec.FailurePolicy, nil), nil
}

func evaluator(compiler *plugincel.CompositedCompiler, list []expression) plugincel.ConditionEvaluator {
	var accessors []plugincel.ExpressionAccessor
	var declared plugincel.OptionalVariableDeclarations
	for _, x := range list {
		accessors = append(accessors, x.ExpressionAccessor)
		declared = x.declared
	}
	return compiler.CompileCondition(accessors, declared, environment.StoredExpressions)
}

// explain reports the compiler's first complaint: the others mostly follow from it.
func explain(path string, err *apiservercel.Error, tooNew bool, minor int) problem.Problem {
	p := problem.Problem{Rule: ruleCompile, Path: path, Line: 1}
	detail, where := err.Detail, ""
	if failure, ok := errors.AsType[*apiservercel.CompilationError](err.Cause); ok && len(failure.Issues.Errors()) > 0 {
		first := failure.Issues.Errors()[0]
		detail, p.Line = strings.TrimSuffix(first.Message, " (in container '')"), max(first.Location.Line(), 1)
		where = fmt.Sprintf(" at %d:%d", p.Line, max(first.Location.Column(), 0)+1)
	}
	p.Message, p.Resolution = fmt.Sprintf("%s does not compile%s: %s", path, where, detail), remedy(detail)
	if tooNew {
		p.Resolution = fmt.Sprintf("Kubernetes 1.%d stores only the CEL that 1.%d can run. Write it another way, or name a newer version of Kubernetes.", minor, minor-1)
	}
	return p
}

func remedy(detail string) string {
	for _, known := range []struct{ symptom, remedy string }{
		{"reference to 'params'", "Set spec.paramKind: a policy has params only then."},
		{"reference to 'variables'", "Write the variable's expression out: matchConditions cannot use variables."},
		{"reference to 'authorizer'", "Ask the authorizer in the validation: a messageExpression cannot."},
		{"undefined field", "Correct the name. A variable can use only the variables above it."},
		{"bool but got dyn", "The type of a field is not known in advance: compare it, as in `object.spec.paused == true`."},
		{"but got dyn", "The type of a field is not known in advance: wrap it in string()."},
		{"expected type", "Give the items of a list or a map one type, or wrap each in dyn()."},
	} {
		if strings.Contains(detail, known.symptom) {
			return known.remedy
		}
	}
	return "Correct the expression: a server would refuse to store the policy."
}
