// Package guardrail runs the built-in Rego guardrails.
//
// Rego is slow, and a fleet's objects differ mostly in fields that no guardrail
// reads. So each object is cut down to what they do read, and each distinct
// remainder is evaluated once.
package guardrail

import (
	"context"
	"crypto/sha256"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/yamlout"
	"github.com/precast-run/precast/internal/policy/rego"
	"github.com/precast-run/precast/policies"
)

// WaiverPrefix starts the annotation by which an object waives a guardrail for
// itself. The guardrail's name follows, and the value is the reason.
const WaiverPrefix = "precast.run/waive."

const cacheSize = 8192

// Warning is what a guardrail says about a field of an object.
type Warning struct {
	// Rule is "guardrail/" and the guardrail's name.
	Rule                      string
	Object                    *object.Object
	Path, Message, Resolution string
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

var compiled = sync.OnceValue(func() *rego.Policy {
	return rego.MustCompileTested(slices.DeleteFunc(Sources(), func(s rego.Source) bool { return rego.IsTest(s.File) }))
})

// Prepare compiles the guardrails ahead of their first use.
func Prepare() {
	compiled()
}

// Rules returns the rule of every guardrail.
func Rules() []string {
	var rules []string
	for _, rule := range slices.Concat(compiled().ObjectRules, compiled().ClusterRules) {
		rules = append(rules, "guardrail/"+nameOf(rule))
	}
	return rules
}

func nameOf(rule *rego.Rule) string {
	return strings.ReplaceAll(strings.TrimPrefix(rule.Package, "guardrail."), "_", "-")
}

// Checker runs the guardrails. It is safe for concurrent use.
type Checker struct {
	external rego.Value
	objects  memo.Cache[object.Digest, examined]
	outlines memo.Cache[object.Digest, *outline]
	// verdicts holds what Rego said about an excerpt, or about the outlines of a cluster.
	verdicts memo.Cache[object.Digest, verdict]
}

type verdict struct {
	results  []rego.Result
	failures finding.List
}

type examined struct {
	verdict
	// outline is nil for an object that no rule for the whole cluster cares about.
	outline *outline
}

type outline struct {
	digest object.Digest
	value  rego.Value
}

// NewChecker returns a checker for clusters that also hold the external
// objects. Their groups are ignored, and an empty namespace matches any.
func NewChecker(external []object.ID) *Checker {
	declared := []any{}
	for _, id := range external {
		declared = append(declared, target(id.Kind, id.Namespace, id.Name))
	}
	return &Checker{
		external: rego.ValueOf(declared),
		objects:  memo.New[object.Digest, examined](cacheSize),
		outlines: memo.New[object.Digest, *outline](cacheSize),
		verdicts: memo.New[object.Digest, verdict](cacheSize),
	}
}

// Check returns the warnings about one cluster's objects, less those that the
// objects waive. The findings say why a guardrail could not run.
func (c *Checker) Check(ctx context.Context, objects []*object.Object) (warnings []Warning, failures finding.List) {
	add := func(o *object.Object, result rego.Result) {
		name := nameOf(result.Rule)
		if !o.Predicted && strings.TrimSpace(object.Text(o.Content, "metadata", "annotations", WaiverPrefix+name)) == "" {
			warnings = append(warnings, Warning{"guardrail/" + name, o, result.Path, result.Message, result.Resolution})
		}
	}
	var outlines []any
	hash := sha256.New()
	for _, o := range objects {
		seen := c.objects.Get(o.Digest(), func() examined { return c.examine(ctx, o) })
		failures = append(failures, seen.failures...)
		for _, result := range seen.results {
			add(o, result)
		}
		if seen.outline != nil {
			outlines = append(outlines, seen.outline.value)
			hash.Write(seen.outline.digest[:])
		}
	}
	if len(outlines) == 0 {
		return warnings, failures
	}
	whole := c.verdicts.Get(object.Digest(hash.Sum(nil)), func() verdict {
		v := evaluate(ctx, compiled().ClusterRules, map[string]any{"objects": outlines, "external": c.external})
		// A Secret that ten variables read is missing once. Rego has sorted the results, and so put such twins together.
		v.results = slices.CompactFunc(v.results, func(a, b rego.Result) bool { return a.Object == b.Object && a.Message == b.Message })
		return v
	})
	for _, result := range whole.results {
		add(objects[slices.IndexFunc(objects, func(o *object.Object) bool { return o.ID == result.Object })], result)
	}
	return warnings, append(failures, whole.failures...)
}

func (c *Checker) examine(ctx context.Context, o *object.Object) (seen examined) {
	if excerpt, names := excerptOf(o); excerpt != nil {
		seen.verdict = c.verdicts.Get(digestOf(excerpt), func() verdict {
			others := func(rule *rego.Rule) bool { return !slices.Contains(names, nameOf(rule)) }
			return evaluate(ctx, slices.DeleteFunc(slices.Clone(compiled().ObjectRules), others), excerpt)
		})
	}
	if content := outlineOf(o); content != nil {
		digest := digestOf(content)
		seen.outline = c.outlines.Get(digest, func() *outline { return &outline{digest, rego.ValueOf(content)} })
	}
	return seen
}

func evaluate(ctx context.Context, rules []*rego.Rule, input map[string]any) verdict {
	results, failures := compiled().Evaluate(ctx, rules, rego.ValueOf(input), rego.Value{})
	// A built-in fails only on a field of the wrong type, and admission reports that at the user's line.
	return verdict{results, slices.DeleteFunc(failures, func(f finding.Finding) bool { return f.Severity == finding.Warning })}
}

func digestOf(content map[string]any) object.Digest {
	return sha256.Sum256(yamlout.Marshal(content))
}
