package celpolicy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/version"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/finding"
)

// RuleCompile is the rule of an expression that does not compile.
const RuleCompile = "policy/cel"

// compiler compiles one policy twice, as a server does. It stores only what the
// release before it could run too, and runs that with all of its libraries.
type compiler struct {
	*plugincel.CompositedCompiler
	base     *environment.EnvSet
	minor    int
	problems finding.List
	source   strings.Builder
	// isOfWebhook is set for a policy that no server stores.
	isOfWebhook bool
}

func newCompiler(minor int) (*compiler, error) {
	base, err := environment.MustBaseEnvSet(version.MajorMinor(1, uint(minor-1))).Extend(boundedText())
	if err != nil {
		return nil, err
	}
	composited, err := plugincel.NewCompositedCompiler(base)
	if err != nil {
		return nil, err
	}
	composited.Compiler = guardingCompiler{composited.Compiler}
	return &compiler{CompositedCompiler: composited, base: base, minor: minor}, nil
}

// declared says which variables an expression may use.
type declared = plugincel.OptionalVariableDeclarations

func (c *compiler) validating(policy *v1.ValidatingAdmissionPolicy) *validating.PolicyHook {
	spec := &policy.Spec
	all := declared{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	noAuthorizer := declared{HasParams: all.HasParams}
	c.variables(spec.Variables, all)
	matcher := c.matcher(policy.Name, spec.MatchConditions, spec.FailurePolicy, all)
	var validations, annotations []plugincel.ExpressionAccessor
	// Messages line up with validations, and are nil where a validation has none.
	messages := make([]plugincel.ExpressionAccessor, len(spec.Validations))
	for i, v := range spec.Validations {
		validations = append(validations,
			&validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
		c.lint(c, fmt.Sprintf("spec.validations[%d].expression", i), validations[i], all)
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
			c.lint(c, fmt.Sprintf("spec.validations[%d].messageExpression", i), messages[i], noAuthorizer)
		}
	}
	for i, a := range spec.AuditAnnotations {
		annotations = append(annotations,
			&validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
		c.lint(c, fmt.Sprintf("spec.auditAnnotations[%d].valueExpression", i), annotations[i], all)
	}
	const mode = environment.StoredExpressions
	return &validating.PolicyHook{
		Policy: policy, Evaluator: validating.NewValidator(c.CompileCondition(validations, all, mode), matcher,
			c.CompileCondition(annotations, all, mode), c.CompileCondition(messages, noAuthorizer, mode),
			spec.FailurePolicy, nil),
	}
}

func (c *compiler) mutating(policy *v1.MutatingAdmissionPolicy) *mutating.PolicyHook {
	spec := &policy.Spec
	all := declared{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	c.variables(spec.Variables, all)
	evaluator := mutating.PolicyEvaluator{
		Matcher:            c.matcher(policy.Name, spec.MatchConditions, spec.FailurePolicy, all),
		CompositedCompiler: c.CompositedCompiler,
	}
	all.HasPatchTypes = true
	compile := func(path string, x plugincel.ExpressionAccessor) plugincel.MutatingEvaluator {
		c.lint(c, path, x, all)
		return c.CompileMutatingEvaluator(x, all, environment.StoredExpressions)
	}
	for i, m := range spec.Mutations {
		path := fieldpath.Index("spec.mutations", i)
		if m.JSONPatch != nil {
			compiled := compile(path+".jsonPatch.expression",
				&patch.JSONPatchCondition{Expression: m.JSONPatch.Expression})
			evaluator.Mutators = append(evaluator.Mutators, patch.NewJSONPatcher(compiled))
		} else if m.ApplyConfiguration != nil {
			compiled := compile(path+".applyConfiguration.expression",
				&patch.ApplyConfigurationCondition{Expression: m.ApplyConfiguration.Expression})
			evaluator.Mutators = append(evaluator.Mutators, patch.NewApplyConfigurationPatcher(compiled))
		}
	}
	return &mutating.PolicyHook{Policy: policy, Evaluator: evaluator}
}

func (c *compiler) variables(variables []v1.Variable, all declared) {
	for i, v := range variables {
		variable := &validating.Variable{Name: v.Name, Expression: v.Expression}
		c.lint(c, fmt.Sprintf("spec.variables[%d].expression", i), variable, all)
		c.CompileAndStoreVariable(variable, all, environment.StoredExpressions)
	}
}

// matcher returns nil if there are no conditions.
func (c *compiler) matcher(
	policy string, conditions []v1.MatchCondition, onFailure *v1.FailurePolicyType, all declared,
) matchconditions.Matcher {
	if len(conditions) == 0 {
		return nil
	}
	// A server does not let conditions use variables.
	withoutVariables := plugincel.NewCompiler(c.base)
	var accessors []plugincel.ExpressionAccessor
	for i := range conditions {
		accessors = append(accessors, (*matchconditions.MatchCondition)(&conditions[i]))
		c.lint(withoutVariables, fmt.Sprintf("spec.matchConditions[%d].expression", i), accessors[i], all)
	}
	return matchconditions.NewMatcher(c.CompileCondition(accessors, all, environment.StoredExpressions), onFailure,
		"policy", "validate", policy)
}

// lint notes why a server would not store an expression. An empty one is left to Kubernetes' validation.
func (c *compiler) lint(with plugincel.Compiler, path string, x plugincel.ExpressionAccessor, variables declared) {
	if strings.TrimSpace(x.GetExpression()) == "" {
		return
	}
	c.source.WriteString(x.GetExpression() + "\n")
	mode := environment.NewExpressions
	if c.isOfWebhook {
		with, mode = c, environment.StoredExpressions
	}
	if err := with.CompileCELExpression(x, variables, mode).Error; err != nil {
		tooNew := with.CompileCELExpression(x, variables, environment.StoredExpressions).Error == nil
		c.problems = append(c.problems, explain(path, err, tooNew, c.minor))
	}
}

// Explain returns the problem of an expression that another compiler refuses.
func Explain(path string, issues *cel.Issues) finding.Finding {
	return explain(path, &apiservercel.Error{Cause: apiservercel.NewCompilationError(issues)}, false, 0)
}

// explain reports the compiler's first complaint: the others mostly follow from it.
func explain(path string, err *apiservercel.Error, tooNew bool, minor int) finding.Finding {
	p := finding.NewError(RuleCompile, finding.Location{Path: path, Line: 1}, "", "")
	detail, where := err.Detail, ""
	if failure, ok := errors.AsType[*apiservercel.CompilationError](err.Cause); ok && len(failure.Issues.Errors()) > 0 {
		first := failure.Issues.Errors()[0]
		detail, p.Line = strings.TrimSuffix(first.Message, " (in container '')"), max(first.Location.Line(), 1)
		where = fmt.Sprintf(" at %d:%d", p.Line, max(first.Location.Column(), 0)+1)
	}
	p.Message, p.Resolution = fmt.Sprintf("%s does not compile%s: %s", path, where, detail), remedy(detail)
	if tooNew {
		p.Resolution = fmt.Sprintf("Kubernetes 1.%d stores only the CEL that 1.%d can run. Write it another way, "+
			"or name a newer version of Kubernetes.", minor, minor-1)
	}
	return p
}

func remedy(detail string) string {
	for _, known := range []struct{ symptom, remedy string }{
		{"reference to 'params'", "Set spec.paramKind: a policy has params only then."},
		{"reference to 'variables'", "Write the variable's expression out: matchConditions cannot use variables."},
		{"reference to 'authorizer'", "Only the validations of an admission policy have the authorizer."},
		{"undefined field", "Correct the name. A variable can use only the variables above it."},
		{"bool but got dyn",
			"The type of a field is not known in advance: compare it, as in `object.spec.paused == true`."},
		{"but got dyn", "The type of a field is not known in advance: wrap it in string()."},
		{"expected type", "Give the items of a list or a map one type, or wrap each in dyn()."},
	} {
		if strings.Contains(detail, known.symptom) {
			return known.remedy
		}
	}
	return "Correct the expression: a server would refuse to store the policy."
}
