package rego

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/worker"
)

// Sandbox runs a user's policy in worker processes. No count of steps bounds what one built-in, or one comparison,
// may take, and only a process can be stopped at any point. It is safe for concurrent use.
type Sandbox struct {
	Outline
	program *worker.Attachment
	// stopped spares every further input the wait for a limit.
	stopped atomic.Pointer[finding.Finding]
}

// Scope says which rules look at an input.
type Scope int

// The scopes.
const (
	EachObject Scope = iota
	WholeCluster
)

type compiledProgram struct {
	policy   *Policy
	findings finding.List
}

func open(program worker.Key) (compiledProgram, error) {
	return worker.Open(program, func(p Program) compiledProgram {
		policy, findings := Compile(p)
		return compiledProgram{policy, findings}
	})
}

type compileAnswer struct {
	Outline  Outline
	Findings finding.List
}

var compileJob = worker.NewJob("compile Rego", worker.Usual, func(program worker.Key) (compileAnswer, error) {
	compiled, err := open(program)
	if compiled.policy == nil {
		return compileAnswer{Findings: compiled.findings}, err
	}
	return compileAnswer{compiled.policy.Outline, compiled.findings}, nil
})

// NewSandbox compiles a program, and returns nil if it has errors.
func NewSandbox(program Program) (*Sandbox, finding.List) {
	attachment := worker.Attach(program)
	answer, err := compileJob.Do(attachment.Key, attachment)
	if err != nil {
		return nil, finding.List{unfinished("compiling the Rego", finding.StartOf(program.Sources[0].File), err)}
	}
	if answer.Findings.HasErrors() {
		return nil, answer.Findings
	}
	return &Sandbox{Outline: answer.Outline, program: attachment}, answer.Findings
}

type evaluateRequest struct {
	Program      worker.Key
	Scope        Scope
	Input, Facts []byte
}

// Size lets the limits grow with the input.
func (r evaluateRequest) Size() int { return len(r.Input) }

type evaluateAnswer struct {
	Results  []Result
	Findings finding.List
}

var evaluateJob = worker.NewJob("evaluate Rego", worker.Usual, func(r evaluateRequest) (a evaluateAnswer, err error) {
	compiled, err := open(r.Program)
	if err != nil {
		return a, err
	}
	var input, facts any
	if err := errors.Join(utiljson.Unmarshal(r.Input, &input), utiljson.Unmarshal(r.Facts, &facts)); err != nil {
		return a, err
	}
	value := LazyValueOf(object.Map(input))
	if object.Map(input) == nil {
		value = ValueOf(input)
	}
	policy := compiled.policy
	a.Results, a.Findings = policy.Evaluate(context.Background(), policy.rules(r.Scope), value, ValueOf(facts))
	return a, nil
})

// Evaluate is [Policy.Evaluate], for JSON-like data.
func (s *Sandbox) Evaluate(scope Scope, input any, facts Facts) ([]Result, finding.List) {
	rules := s.rules(scope)
	if len(rules) == 0 {
		return nil, nil
	}
	if stopped := s.stopped.Load(); stopped != nil {
		return nil, finding.List{*stopped}
	}
	// Both come from YAML or JSON.
	request := evaluateRequest{Program: s.program.Key, Scope: scope}
	request.Input, _ = json.Marshal(input)
	request.Facts, _ = json.Marshal(facts)
	answer, err := evaluateJob.Do(request, s.program)
	if err == nil {
		return answer.Results, answer.Findings
	}
	stopped := unfinished("one of the rules", rules[0].At, err)
	if limit, ok := errors.AsType[*worker.LimitError](err); ok {
		if i := slices.IndexFunc(rules, func(r *Rule) bool { return r.String() == limit.Step }); i >= 0 {
			stopped = unfinished("the rule "+limit.Step, rules[i].At, err)
		}
	}
	s.stopped.Store(&stopped)
	return nil, finding.List{stopped}
}

func unfinished(work string, at finding.Location, err error) finding.Finding {
	if !errors.Is(err, worker.ErrLimit) {
		return finding.NewError(ruleEvaluation, at, fmt.Sprintf("%s failed: %v", work, err), "Run again.")
	}
	return finding.NewError(RuleTimeLimit, at, fmt.Sprintf("%s was stopped: %v", work, err),
		"Look for a call that makes a huge range, text or collection, and for nested iteration.")
}

// Suite is a program with its tests.
type Suite struct {
	Program
	// Files holds the files that a test may parse, by name.
	Files map[string][]byte
	// Filter is a regular expression that picks tests by their name, with Prefix before it.
	Filter, Prefix string
}

type testAnswer struct {
	Results  []TestResult
	Findings finding.List
}

// testLimits leave OPA's runner the time to stop a test itself, and to name it.
var testLimits = worker.Limits{Time: testTimeout + 2*time.Second, Memory: worker.Usual.Memory}

var testJob = worker.NewJob("test Rego", testLimits, func(suite worker.Key) (testAnswer, error) {
	return worker.Open(suite, func(s Suite) (a testAnswer) {
		a.Results, a.Findings = s.Run(context.Background())
		return a
	})
})

// RunInSandbox is [Suite.Run] in a worker process.
func (s Suite) RunInSandbox() ([]TestResult, finding.List) {
	attachment := worker.Attach(s)
	answer, err := testJob.Do(attachment.Key, attachment)
	if err != nil {
		first := max(slices.IndexFunc(s.Sources, func(source Source) bool { return IsTest(source.File) }), 0)
		return nil, finding.List{unfinished("a Rego test", finding.StartOf(s.Sources[first].File), err)}
	}
	return answer.Results, answer.Findings
}

func (s Suite) picks(name string) bool {
	isPicked, _ := regexp.MatchString(s.Filter, s.Prefix+name)
	return isPicked
}
