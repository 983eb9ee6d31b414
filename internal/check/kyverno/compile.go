package kyverno

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/cel"
	v1 "k8s.io/api/admissionregistration/v1"

	"github.com/precast-run/precast/internal/check/admission/celpolicy"
	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/core/finding"
)

var sandbox = webhook.NewEngine("Kyverno", compile)

// source is a policy with its exceptions, by their index among the policy's objects.
type source struct {
	Spec       policySpec
	Namespace  string
	Exceptions map[int]namedException
}

type namedException struct {
	Name string
	Spec exceptionSpec
}

// expressions compiles those of one object, up to the first that cannot run.
type expressions struct {
	env      *cel.Env
	problems finding.List
}

func compile(s source) (webhook.Program, []webhook.Problem) {
	env, declared, err := environmentFor(s.Namespace)
	if err != nil {
		return nil, webhook.About(0, refusal("spec", err.Error(), "Report this as a bug in precast."))
	}
	x := &expressions{env: env}
	p := &program{spec: s.Spec, variables: map[string]cel.Program{}, annotations: map[string]cel.Program{}}
	p.conditions = x.conditions(s.Spec.MatchConditions)
	for i, v := range s.Spec.Variables {
		variable, output := x.compile(fmt.Sprintf("spec.variables[%d].expression", i), v.Expression)
		p.variables[v.Name] = variable
		declared.RegisterField(v.Name, output)
	}
	for i, v := range s.Spec.Validations {
		path := fmt.Sprintf("spec.validations[%d]", i)
		p.validations = append(p.validations, x.compileAs(cel.BoolType, path+".expression", v.Expression))
		var message cel.Program
		if v.MessageExpression != "" {
			message = x.compileAs(cel.StringType, path+".messageExpression", v.MessageExpression)
		}
		p.messages = append(p.messages, message)
	}
	for i, a := range s.Spec.AuditAnnotations {
		p.annotations[a.Key], _ = x.compile(fmt.Sprintf("spec.auditAnnotations[%d].valueExpression", i),
			a.ValueExpression)
	}
	problems := webhook.About(0, x.problems...)
	for _, index := range slices.Sorted(maps.Keys(s.Exceptions)) {
		x := &expressions{env: env}
		e := exception{s.Exceptions[index], x.conditions(s.Exceptions[index].Spec.MatchConditions)}
		problems = append(problems, webhook.About(index, x.problems...)...)
		if len(x.problems) == 0 {
			p.exceptions = append(p.exceptions, e)
		} else if !x.problems.HasErrors() {
			// Nothing tells which objects such an exception is for, so it is taken to be for all.
			p.exceptions = append(p.exceptions, exception{})
		}
	}
	return p, problems
}

func (x *expressions) conditions(conditions []v1.MatchCondition) (programs []cel.Program) {
	for i, c := range conditions {
		programs = append(programs,
			x.compileAs(cel.BoolType, fmt.Sprintf("spec.matchConditions[%d].expression", i), c.Expression))
	}
	return programs
}

// compileAs lets an expression pass whose type is not known in advance, as some versions of Kyverno do.
func (x *expressions) compileAs(want *cel.Type, path, text string) cel.Program {
	program, output := x.compile(path, text)
	if !output.IsExactType(want) && !output.IsExactType(cel.DynType) {
		x.problems = append(x.problems, finding.NewError(celpolicy.RuleCompile, finding.Field(path),
			fmt.Sprintf("%s must give a %s, and gives a %s", path, want, output), "Correct the expression."))
	}
	return program
}

func (x *expressions) compile(path, text string) (cel.Program, *cel.Type) {
	if len(x.problems) > 0 {
		return nil, cel.DynType
	}
	fail := func(problem finding.Finding) (cel.Program, *cel.Type) {
		x.problems = append(x.problems, problem)
		return nil, cel.DynType
	}
	parsed, issues := x.env.Parse(text)
	if issues.Err() != nil {
		return fail(celpolicy.Explain(path, issues))
	}
	if call, needs := impureCall(parsed); needs != "" {
		return fail(webhook.NotRun(path, call+" needs "+needs))
	}
	checked, issues := x.env.Check(parsed)
	if issues.Err() != nil {
		return fail(celpolicy.Explain(path, issues))
	}
	program, err := x.env.Program(checked)
	if err != nil {
		return fail(finding.NewError(celpolicy.RuleCompile, finding.Field(path), path+" does not compile: "+err.Error(),
			"Correct the expression."))
	}
	return program, checked.OutputType()
}
