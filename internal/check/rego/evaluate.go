package rego

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/worker"
)

// Value is data in the form that rules read.
type Value struct {
	term *ast.Term
}

// ValueOf converts JSON-like data.
func ValueOf(data any) Value {
	return Value{termOf(data)}
}

// LazyValueOf converts only the fields that rules read, when they do. The value serves one evaluation at a time.
func LazyValueOf(content map[string]any) Value {
	return Value{ast.NewTerm(ast.LazyObject(content))}
}

func termOf(data any) *ast.Term {
	switch v := data.(type) {
	case map[string]any:
		fields := make([][2]*ast.Term, 0, len(v))
		for key, value := range v {
			fields = append(fields, [2]*ast.Term{ast.InternedTerm(key), termOf(value)})
		}
		return ast.ObjectTerm(fields...)
	case []any:
		items := make([]*ast.Term, len(v))
		for i, item := range v {
			items[i] = termOf(item)
		}
		return ast.ArrayTerm(items...)
	}
	return ast.NewTerm(ast.MustInterfaceToValue(data))
}

// Evaluate returns what the rules say about an input. The [Facts] are needed only if the policy reads them.
// The findings are about the rules themselves, and lie in their files.
func (p *Policy) Evaluate(ctx context.Context, rules []*Rule, input, facts Value) ([]Result, finding.List) {
	e := evaluation{
		Policy: p, input: input.term, steps: &stepCounter{limit: p.StepLimit}, cache: topdown.NewVirtualCache(),
	}
	if p.readsFacts() {
		e.input = ast.ArrayTerm(input.term, facts.term)
	}
	defer context.AfterFunc(ctx, e.steps.Cancel)()

	var results []Result
	var findings finding.List
	for _, rule := range rules {
		if rule.runaway.Load() {
			return results, append(findings, p.overLimit(rule))
		}
		worker.Step(rule.String())
		found, err := e.resultsOf(ctx, rule)
		switch {
		case err == nil:
			results = append(results, found...)
		case ctx.Err() != nil:
			return results, append(findings, failure(rule, ctx.Err()))
		case e.steps.exhausted():
			rule.runaway.Store(true)
			return results, append(findings, p.overLimit(rule))
		default:
			findings = append(findings, failure(rule, err))
		}
	}
	for i := range e.builtinErrors {
		if failed := &e.builtinErrors[i]; failed.Location != nil {
			findings = append(findings, finding.NewWarning(ruleBuiltinError, locate(failed.Location),
				"a built-in failed, so its rule checked nothing: "+failed.Message,
				"Test the value before the call, so that the rule says what happens to such objects."))
		}
	}
	return results, findings
}

// evaluation is the state that the rules share while they look at one input.
type evaluation struct {
	*Policy
	input         *ast.Term
	steps         *stepCounter
	cache         topdown.VirtualCache
	builtinErrors []topdown.Error
}

// stepCounter stops an evaluation at a limit. OPA asks it before each expression, and in the loops of built-ins.
type stepCounter struct {
	limit, taken int64
	interrupted  atomic.Bool
}

func (s *stepCounter) Cancel() {
	s.interrupted.Store(true)
}

func (s *stepCounter) Cancelled() bool {
	s.taken++
	return s.exhausted() || s.interrupted.Load()
}

func (s *stepCounter) exhausted() bool {
	return s.limit > 0 && s.taken > s.limit
}

func (e *evaluation) resultsOf(ctx context.Context, rule *Rule) ([]Result, error) {
	value, err := e.ask(ctx, rule.query)
	if err != nil {
		return nil, err
	}
	results, err := decodeResults(rule, value)
	if err != nil || len(results) == 0 || rule.exceptions == nil {
		return results, err
	}
	exceptions, err := e.ask(ctx, rule.exceptions)
	if err != nil || excepts(exceptions, rule.suffix) {
		return nil, err
	}
	return results, nil
}

// ask returns the value of a query's rule as JSON-like data, or nil if it is undefined.
func (e *evaluation) ask(ctx context.Context, query ast.Body) (value any, err error) {
	err = topdown.NewQuery(query).
		WithCompiler(e.compiler).WithStore(e.store).WithTransaction(e.reading).WithInput(e.input).
		WithCancel(e.steps).WithVirtualCache(e.cache).WithBuiltinErrorList(&e.builtinErrors).
		WithMetrics(metrics.NoOp()).
		Iter(ctx, func(bound topdown.QueryResult) (err error) {
			value, err = ast.JSON(bound[answer].Value)
			return err
		})
	return value, err
}

// excepts reports whether one of the lists that an exception rule gave holds a rule's suffix.
func excepts(exceptions any, suffix string) bool {
	lists, _ := exceptions.([]any)
	return slices.ContainsFunc(lists, func(list any) bool {
		names, _ := list.([]any)
		return slices.Contains(names, any(suffix))
	})
}

func (p *Policy) overLimit(rule *Rule) finding.Finding {
	return finding.NewError(RuleTimeLimit, rule.At,
		fmt.Sprintf("the rule %s was stopped after %d steps", rule, p.StepLimit),
		"Look for nested iteration over large collections, and replace it with a lookup in a set or an object.")
}

func failure(rule *Rule, err error) finding.Finding {
	at, reason := rule.At, err.Error()
	if failed, ok := errors.AsType[*topdown.Error](err); ok && failed.Location != nil && failed.Location.File != "" {
		at, reason = locate(failed.Location), failed.Message
	}
	return finding.NewError(ruleEvaluation, at, fmt.Sprintf("the rule %s cannot be evaluated: %s", rule, reason),
		"Correct the rule, and add a test with the object that it failed on.")
}
