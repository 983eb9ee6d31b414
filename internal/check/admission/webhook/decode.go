package webhook

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/precast-run/precast/internal/check/strict"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// Decode fills a struct from one of an engine's objects. A field that the struct lacks is only a warning,
// since the cluster may run a later version of the engine.
func Decode(o *object.Object, into any) finding.List {
	problems := strict.Check(o.Content, reflect.TypeOf(into), "")
	for i, p := range problems {
		if p.Rule == strict.RuleUnknownField {
			problems[i].Severity = finding.Warning
		}
	}
	if problems.HasErrors() {
		return problems
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Content, into); err != nil {
		return append(problems,
			finding.NewError(RuleUnstorable, finding.Field("spec"), err.Error(), "Correct the value."))
	}
	return problems
}

// About returns the problems of the object with an index.
func About(index int, findings ...finding.Finding) []Problem {
	problems := make([]Problem, len(findings))
	for i, f := range findings {
		problems[i] = Problem{index, f}
	}
	return problems
}

// Place puts each problem at the line of its object.
func Place(problems []Problem, objects []*object.Object) (findings finding.List) {
	for _, p := range problems {
		findings = append(findings, objects[p.Object].Place(p.Finding)...)
	}
	return findings
}

// RuleNotRun is the rule of a policy that precast cannot run.
const RuleNotRun = "policy/not-run"

// NotRun is the problem of a policy that precast cannot run, at the field that keeps it from that.
func NotRun(path, why string) finding.Finding {
	return finding.NewWarning(RuleNotRun, finding.Field(path),
		why+", so this policy is not evaluated, and the cluster may refuse what passes here",
		"Check the rendered objects with that engine's own tool, or write the rule in a form that precast runs.")
}

// Disables reports whether the problems keep the object with an index from having any effect.
func Disables(problems []Problem, index int) bool {
	for _, p := range problems {
		if p.Object == index && (p.IsError() || p.Rule == RuleNotRun) {
			return true
		}
	}
	return false
}
