package rego

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/worker"
)

// testTimeout only ends a test that would never end by itself. OPA's runner cannot count steps.
const testTimeout = 10 * time.Second

// TestResult is the outcome of one test_ rule.
type TestResult struct {
	// Name includes the package, as in "main.test_root_is_denied".
	Name string
	At   finding.Location
	// Skipped is set for a todo_test_ rule.
	Skipped bool
	// Failure is empty for a test that passed.
	Failure string
	// Output is what the test printed.
	Output string
}

// Run runs the test_ rules that the filter picks. The results are in the order of files and lines.
func (s Suite) Run(ctx context.Context) ([]TestResult, finding.List) {
	modules, findings := parse(s.Sources)
	if findings.HasErrors() || len(modules) == 0 {
		return nil, findings
	}
	allowed, builtins := *capabilities(), s.conftestBuiltins()
	allowed.Builtins = slices.Clone(allowed.Builtins)
	for _, builtin := range builtins {
		allowed.Builtins = append(allowed.Builtins, builtin.Decl)
	}
	runner := tester.NewRunner().SetCompiler(newCompiler(&allowed).WithEnablePrintStatements(true)).SetModules(modules).
		SetStore(s.store()).AddCustomBuiltins(builtins).CapturePrintOutput(true).SetTimeout(testTimeout)
	var chosen []ast.Ref
	for _, module := range modules {
		for _, rule := range module.Rules {
			if s.picks(packageOf(module) + "." + rule.Head.Ref().GroundPrefix().String()) {
				chosen = append(chosen, module.Package.Path.Extend(rule.Head.Ref().GroundPrefix()))
			}
		}
	}
	if s.Filter != "" {
		runner.Filter(filterFor(chosen))
	}
	outcomes, err := runner.RunTests(ctx, nil)
	if err != nil {
		return nil, compileFindings(s.Sources[0].File, err)
	}
	var results []TestResult
	for outcome := range outcomes {
		worker.Step("")
		results = append(results, TestResult{
			Name: strings.TrimPrefix(outcome.Package, "data.") + "." + outcome.Name, At: locate(outcome.Location),
			Skipped: outcome.Skip, Failure: failureOf(outcome), Output: string(outcome.Output),
		})
	}
	slices.SortFunc(results, func(a, b TestResult) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line))
	})
	return results, nil
}

// filterFor returns the pattern by which OPA's runner selects exactly these
// tests. It numbers the tests that share a name, as in data.main["test_x#01"].
func filterFor(tests []ast.Ref) string {
	patterns := []string{"^$"}
	for _, test := range tests {
		parent, name := test[:len(test)-1].String(), strings.Trim(test[len(test)-1].String(), `"`)
		patterns = append(patterns, "^"+regexp.QuoteMeta(test.String())+"$", "^"+regexp.QuoteMeta(parent+`["`+name+"#"))
	}
	return strings.Join(patterns, "|")
}

func failureOf(outcome *tester.Result) string {
	switch {
	case topdown.IsCancel(outcome.Error):
		return fmt.Sprintf("the test was stopped after %s", testTimeout)
	case outcome.Error != nil:
		return outcome.Error.Error()
	case !outcome.Fail:
		return ""
	}
	var cases []string
	for name, sub := range outcome.SubResults.Iter {
		if sub.Fail && len(sub.SubResults) == 0 {
			cases = append(cases, strings.Join(name, "/"))
		}
	}
	if slices.Sort(cases); len(cases) > 0 {
		return "the test is false or undefined for " + strings.Join(cases, ", ")
	}
	return "the test is false or undefined"
}
