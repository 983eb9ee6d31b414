package policytest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/check"
	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/rego"
	"github.com/precast-run/precast/internal/commands/replay"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/engine"
)

// Options say which tests to run, and how.
type Options struct {
	// Engine has a source with no objects, which gives the tree and the schemas.
	Engine engine.Options
	// Paths are files, and folders to search.
	Paths []string
	// Filter picks tests by "suite/name". Nil picks all.
	Filter *regexp.Regexp
	// RequireCoverage makes each gap in coverage an error.
	RequireCoverage bool
	// Server, if there is one, gets every request too, and must agree.
	Server *replay.Server
}

type runner struct {
	Options
	checker  *check.Checker
	report   *Report
	coverage coverage
}

// Run runs the tests. The error is for files that cannot be read, and a server that cannot be used.
func Run(ctx context.Context, options Options) (*Report, error) {
	loop, err := engine.Open(options.Engine)
	if err != nil {
		return nil, err
	}
	defer loop.Close()
	checker, findings, err := loop.Checker(ctx)
	if err != nil {
		return nil, err
	}
	found, err := discover(loop.Fleet.Tree, options.Paths)
	if err != nil {
		return nil, err
	}
	r := &runner{
		Options: options, checker: checker,
		report: &Report{Findings: append(findings, found.findings...), Tests: []Test{}},
	}
	for _, doc := range found.suites {
		s, findings := loadSuite(loop.Fleet.Tree, doc)
		r.note(findings...)
		if s == nil {
			continue
		}
		if err := r.runSuite(ctx, s); err != nil {
			return nil, fmt.Errorf("running the suite %s: %w", s.name, err)
		}
	}
	if len(found.rego.Sources) > 0 {
		r.runRego(found.rego)
	}
	r.conclude()
	return r.report, ctx.Err()
}

func (r *runner) conclude() {
	r.report.Coverage = r.coverage.summary()
	if r.report.Count(Passed)+r.report.Count(Failed) == 0 && !r.report.Findings.HasErrors() {
		message, resolution := "there are no tests to run",
			"Add a file of the kind PolicyTest, or Rego rules whose names start with test_."
		if r.Filter != nil {
			message, resolution = fmt.Sprintf("no test's name matches %q",
				r.Filter), "Run with -v and no filter to see the names."
		}
		r.note(finding.NewError("policytest/no-tests", finding.StartOf(r.Paths[0]), message, resolution))
	}
	if r.RequireCoverage {
		for _, gap := range r.report.Coverage.Gaps {
			r.note(finding.NewError("policytest/coverage", gap.Location, gap.String(),
				"Add a test in which it passes, and one in which it fails."))
		}
	}
	r.report.Findings = r.report.Findings.Merged()
}

func (r *runner) note(findings ...finding.Finding) {
	r.report.Findings = append(r.report.Findings, findings...)
}

func (r *runner) picks(suite, name string) bool {
	return r.Filter == nil || r.Filter.MatchString(suite+"/"+name)
}

func (r *runner) runSuite(ctx context.Context, s *suite) error {
	cases := slices.DeleteFunc(s.cases, func(c testCase) bool { return !r.picks(s.name, c.name) })
	if len(cases) == 0 {
		return nil
	}
	cluster, findings := r.checker.API(ctx, s.cluster, s.held, s.kinds...)
	findings = append(findings, cluster.Lint(ctx)...)
	if r.note(findings...); findings.HasErrors() {
		return nil
	}
	observe := r.coverage.track(cluster.Cluster)

	var tests []Test
	var requests []admission.Request
	var results []*admission.Result
	var expected []expectation
	for _, c := range cases {
		// A sample is often incomplete, which must not keep a test from its policy.
		c.request.KeepGoing = c.expect.Verdict != admission.Invalid
		result, err := cluster.Admit(ctx, c.request)
		if stopped, ok := errors.AsType[*admission.StoppedError](err); ok {
			r.note(stopped.Finding(cluster.Cluster))
			continue
		} else if err != nil {
			r.note(unusable(s, c, err))
			continue
		}
		problems := cluster.SchemaProblems(ctx, c.request, result)
		if c.request.KeepGoing {
			result.Tolerate()
			problems = asWarnings(problems)
		}
		result.Problems = slices.Concat(result.Problems, problems)
		result.Decide()
		observe(result.Checks)
		if result.Verdict != admission.Invalid || c.expect.Verdict != admission.Invalid {
			r.note(result.Findings(c.request)...)
		}
		test := Test{Suite: s.name, Name: c.name, Status: Passed, Location: c.at}
		test.fail(c.expect.unmet(result)...)
		if r.Server != nil && problems.HasErrors() {
			test.NotReplayed = "only a schema refuses the object, and the server lacks the kind's own CRD"
		}
		if r.Server != nil && cluster.HasWebhooks() {
			test.NotReplayed = "the server runs neither Gatekeeper nor Kyverno"
		}
		tests = append(tests, test)
		requests = append(requests, c.request)
		results = append(results, result)
		expected = append(expected, c.expect)
	}
	if r.Server != nil && !cluster.HasWebhooks() {
		answers, err := r.Server.Replay(ctx, cluster.Cluster, r.undefinedKinds(s), requests)
		if err != nil {
			return err
		}
		for i, answer := range answers {
			tests[i].compare(answer, results[i])
			if want := expected[i].Object; want != nil && answer.Object != nil && tests[i].Status == Passed {
				tests[i].fail(differences("on the server, object", want, answer.Object)...)
			}
		}
	}
	r.report.Tests = append(r.report.Tests, tests...)
	return nil
}

func asWarnings(problems finding.List) finding.List {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Severity = finding.Warning
	}
	return problems
}

// undefinedKinds returns the kinds of which a real server needs a definition, and may get none from the suite.
func (r *runner) undefinedKinds(s *suite) []catalog.Kind {
	all := r.checker.Catalog.With(s.kinds...).All()
	return slices.Concat(s.kinds, slices.DeleteFunc(all, func(k catalog.Kind) bool { return !k.Assumed }))
}

func unusable(s *suite, c testCase, err error) finding.Finding {
	if unknown, ok := errors.AsType[*admission.UnknownKindError](err); ok {
		return unknown.Finding(c.request.Subject(),
			"Add the kind's CustomResourceDefinition to spec.cluster, or declare it under spec.kinds.")
	}
	return finding.NewError("policy/request", c.at, fmt.Sprintf("%s %s: %v", suiteKind, s.name, err),
		"Correct the test's objects, operation or subresource.")
}

const regoSuite = "rego"

func (r *runner) runRego(suite rego.Suite) {
	suite.Data, suite.Prefix = r.checker.Data, regoSuite+"/"
	readsFiles := func(source rego.Source) bool { return bytes.Contains(source.Data, []byte("_config_file")) }
	if !slices.ContainsFunc(suite.Sources, readsFiles) {
		suite.Files = nil
	}
	if r.Filter != nil {
		suite.Filter = r.Filter.String()
	}
	results, findings := suite.RunInSandbox()
	r.note(findings...)
	for _, result := range results {
		test := Test{Suite: regoSuite, Name: result.Name, Status: Passed, Location: result.At}
		if result.Skipped {
			test.Status = Skipped
		} else if result.Failure != "" {
			test.fail(strings.TrimSpace(result.Failure + "\n" + result.Output))
		}
		r.report.Tests = append(r.report.Tests, test)
	}
}
