// Package guardrail runs the built-in Rego guardrails. It knows none of them
// by name: a guardrail is a package under policies/guardrails.
package guardrail

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/check/rego"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/policies"
)

const (
	// waiverPrefix starts the annotation by which an object waives a rule for itself. The value is the reason.
	waiverPrefix = "precast.run/waive."
	rulePrefix   = "guardrail/"
)

// Waivers returns the reason for each rule that an object waives for itself. An
// annotation names a guardrail alone, and another rule with a dot after its area.
func Waivers(o *object.Object) map[string]string {
	reasons := map[string]string{}
	for key, reason := range object.Map(o.Content, "metadata", "annotations") {
		name, waives := strings.CutPrefix(key, waiverPrefix)
		if !waives || strings.TrimSpace(object.Text(reason)) == "" {
			continue
		}
		rule := rulePrefix + name
		if strings.Contains(name, ".") {
			rule = strings.Replace(name, ".", "/", 1)
		}
		reasons[rule] = object.Text(reason)
	}
	return reasons
}

// IsWaived reports whether an object waives a rule for itself.
func IsWaived(o *object.Object, rule string) bool {
	return Waivers(o)[rule] != ""
}

// Sources returns the guardrails' Rego files, tests included.
func Sources() []rego.Source {
	// The pattern is valid and the files are embedded, so neither call can fail.
	files, _ := fs.Glob(policies.Files, "guardrails/*.rego")
	var sources []rego.Source
	for _, file := range files {
		data, _ := policies.Files.ReadFile(file)
		sources = append(sources, rego.Source{File: "policies/" + file, Data: data})
	}
	return sources
}

// Descriptions returns what each guardrail warns of, by its rule.
func Descriptions() map[string]string {
	byRule := map[string]string{}
	for pkg, description := range rego.Descriptions(Sources()) {
		byRule[rulePrefix+nameOf(pkg)] = description
	}
	return byRule
}

func nameOf(pkg string) string {
	return strings.ReplaceAll(strings.TrimPrefix(pkg, "guardrail."), "_", "-")
}

// Checker runs the guardrails. It is safe for concurrent use.
type Checker struct {
	policy *rego.Policy
	// byObject and byInput hold verdicts by the digest of an object, and of the part of it that the guardrails get.
	byObject, byInput memo.Cache[object.Digest, verdict]
}

type verdict struct {
	results  []rego.Result
	failures finding.List
}

// NewChecker compiles the guardrails in sources, and returns nil if they have errors.
func NewChecker(sources []rego.Source) (*Checker, finding.List) {
	sources = slices.DeleteFunc(slices.Clone(sources), func(s rego.Source) bool { return rego.IsTest(s.File) })
	policy, findings := rego.Compile(rego.Program{Sources: sources})
	if policy == nil {
		return nil, findings
	}
	return &Checker{
		policy: policy, byObject: memo.New[object.Digest, verdict](memo.DefaultSize),
		byInput: memo.New[object.Digest, verdict](memo.DefaultSize),
	}, findings
}

// Check returns the guardrails' opinions of an object, and why any of them could not run.
func (c *Checker) Check(ctx context.Context, o *object.Object) (findings finding.List) {
	found := c.byObject.Get(o.Digest(), func() verdict {
		input := withoutSettings(o)
		return c.byInput.Get(input.Digest(), func() verdict { return c.evaluate(ctx, input) })
	})
	for _, result := range found.results {
		if rule := rulePrefix + nameOf(result.Rule.Package); !IsWaived(o, rule) {
			f := o.Warning(rule, result.Path, result.Message, result.Resolution)
			f.IsOpinion = true
			findings = append(findings, f)
		}
	}
	return append(findings, found.failures...)
}

func (c *Checker) evaluate(ctx context.Context, o *object.Object) verdict {
	results, failures := c.policy.Evaluate(ctx, c.policy.ObjectRules, rego.LazyValueOf(o.Content), rego.Value{})
	// A built-in fails only on a field of the wrong type, and admission reports that at the user's line.
	return verdict{results, slices.DeleteFunc(failures, func(f finding.Finding) bool { return !f.IsError() })}
}

// withoutSettings returns a workload with only its pod's spec, less its containers' commands and variables.
// Those and the replica count are what differs across a fleet, and no guardrail is about them.
func withoutSettings(o *object.Object) *object.Object {
	keys := object.PodSpecKeys(o.ID)
	if keys == nil {
		return o
	}
	spec := maps.Clone(object.Map(o.Content, keys...))
	for _, list := range []string{"initContainers", "containers"} {
		containers := slices.Clone(object.List(spec, list))
		for i, item := range containers {
			container := maps.Clone(object.Map(item))
			delete(container, "command")
			delete(container, "args")
			delete(container, "env")
			containers[i] = container
		}
		if containers != nil {
			spec[list] = containers
		}
	}
	return o.With(object.Set(map[string]any{"apiVersion": o.Content["apiVersion"], "kind": o.Kind}, spec, keys...))
}
