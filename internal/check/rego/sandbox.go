package rego

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/parallel"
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

// Input is what rules look at, as JSON-like data.
type Input struct {
	Value any
	Facts Facts
}

// Outcome is what [Policy.Evaluate] gives for one input.
type Outcome struct {
	Results []Result
	// Failures are about the rules themselves.
	Failures finding.List
}

type evaluateRequest struct {
	Program worker.Key
	Scope   Scope
	// Inputs is in CBOR, which takes half the time of JSON.
	Inputs []byte
}

// Size lets the limits grow with the input.
func (r evaluateRequest) Size() int { return len(r.Inputs) }

// asJSONLike decodes to the types that the inputs had, whatever their size. The options are valid.
var asJSONLike, _ = cbor.DecOptions{
	DefaultMapType: reflect.TypeFor[map[string]any](), IntDec: cbor.IntDecConvertSignedOrFail,
	UTF8:            cbor.UTF8DecodeInvalid,
	MaxNestedLevels: math.MaxUint16, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
}.DecMode()

var evaluateJob = worker.NewJob("evaluate Rego", worker.Usual, func(r evaluateRequest) ([]Outcome, error) {
	compiled, err := open(r.Program)
	if err != nil {
		return nil, err
	}
	var inputs []struct{ Value, Facts any }
	if err := asJSONLike.Unmarshal(r.Inputs, &inputs); err != nil {
		return nil, err
	}
	policy, outcomes := compiled.policy, make([]Outcome, len(inputs))
	for i, input := range inputs {
		value := LazyValueOf(object.Map(input.Value))
		if object.Map(input.Value) == nil {
			value = ValueOf(input.Value)
		}
		outcomes[i].Results, outcomes[i].Failures = policy.Evaluate(context.Background(), policy.rules(r.Scope), value,
			ValueOf(input.Facts))
	}
	return outcomes, nil
})

// batchSize is enough inputs to be worth a call to a worker.
const batchSize = 512

// Evaluate returns the outcome for each input. One call for many takes far less time than one for each.
func (s *Sandbox) Evaluate(scope Scope, inputs ...Input) []Outcome {
	if len(s.rules(scope)) == 0 {
		return make([]Outcome, len(inputs))
	}
	batches := slices.Collect(slices.Chunk(inputs, batchSize))
	outcomes := make([][]Outcome, len(batches))
	// No batch fails, and each has limits of its own.
	_ = parallel.For(context.Background(), len(batches), func(i int) error {
		outcomes[i] = s.evaluateBatch(scope, batches[i])
		return nil
	})
	return slices.Concat(outcomes...)
}

func (s *Sandbox) evaluateBatch(scope Scope, inputs []Input) []Outcome {
	if s.stopped.Load() == nil {
		outcomes, err := s.send(scope, inputs)
		if err == nil {
			return outcomes
		}
		s.stopped.Store(new(blame(s.rules(scope), err)))
	}
	return slices.Repeat([]Outcome{{Failures: finding.List{*s.stopped.Load()}}}, len(inputs))
}

func (s *Sandbox) send(scope Scope, inputs []Input) ([]Outcome, error) {
	read := make([]Input, len(inputs))
	for i, input := range inputs {
		read[i] = Input{s.InputFields.of(input.Value), input.Facts}
	}
	data, err := cbor.Marshal(read)
	if err != nil {
		return nil, err
	}
	return evaluateJob.Do(evaluateRequest{s.program.Key, scope, data}, s.program)
}

func blame(rules []*Rule, err error) finding.Finding {
	if limit, ok := errors.AsType[*worker.LimitError](err); ok {
		if i := slices.IndexFunc(rules, func(r *Rule) bool { return r.String() == limit.Step }); i >= 0 {
			return unfinished("the rule "+limit.Step, rules[i].At, err)
		}
	}
	return unfinished("one of the rules", rules[0].At, err)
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
