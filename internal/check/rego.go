package check

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/check/rego"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/parallel"
)

const (
	ruleRegoDeny = "rego/deny"
	ruleRegoWarn = "rego/warn"
)

// userRego is one program of the user's.
type userRego struct {
	*rego.Sandbox
	isCombined bool
	evaluated  memo.Cache[evaluationKey, evaluated]
}

// evaluated is what a program says about an input.
type evaluated struct {
	results  []rego.Result
	failures finding.List
}

// evaluationKey has only the facts that the program reads.
type evaluationKey struct {
	content   object.Digest
	app, file string
}

func (c *Checker) addRego(program rego.Program) finding.List {
	if len(program.Sources) == 0 {
		return nil
	}
	sandbox, findings := rego.NewSandbox(program)
	if sandbox != nil {
		c.rego = append(c.rego, userRego{sandbox, program.IsCombined, memo.New[evaluationKey, evaluated](cacheSize)})
	}
	return findings
}

// HasRego reports whether the user's Rego has rules to run.
func (c *Checker) HasRego() bool {
	return len(c.rego) > 0
}

// checkRego leaves out what a controller makes, which no input can change to suit a rule.
func checkRego(_ context.Context, c *Change) finding.List {
	if !c.HasRego() {
		return nil
	}
	return c.RunRego(c.After.Cluster,
		slices.DeleteFunc(slices.Clone(c.After.Objects), (*object.Object).IsOnlyForPolicies))
}

// RunRego returns what the user's Rego says about a cluster's objects.
func (c *Checker) RunRego(cluster generators.Cluster, objects []*object.Object) (findings finding.List) {
	// A cluster that was removed has no objects, and no rule can ask it to have some.
	if len(objects) == 0 {
		return nil
	}
	facts := rego.Facts{Cluster: factsOf(cluster)}
	for _, program := range c.rego {
		if program.isCombined {
			findings = append(findings, program.checkAll(rego.EachObject, combinedInput(objects), objects, facts)...)
		} else {
			each := parallel.Map(objects, func(o *object.Object) finding.List { return program.check(o, facts) })
			findings = append(findings, slices.Concat(each...)...)
		}
		if len(program.ClusterRules) > 0 {
			input := clusterInput(objects, facts)
			findings = append(findings, program.checkAll(rego.WholeCluster, input, objects, facts)...)
		}
	}
	return findings
}

func (r userRego) check(o *object.Object, facts rego.Facts) (findings finding.List) {
	key := evaluationKey{content: o.Digest()}
	if r.ReadsApp {
		key.app, facts.App = o.Unit, o.Unit
	}
	if r.ReadsFile {
		key.file = fileOf(o)
		facts.File = map[string]string{"name": path.Base(key.file), "dir": path.Dir(key.file)}
	}
	run := func() (found evaluated) {
		found.results, found.failures = r.Evaluate(rego.EachObject, o.Content, facts)
		return found
	}
	var found evaluated
	if r.ReadsCluster {
		found = run()
	} else {
		found = r.evaluated.Get(key, run)
	}
	for _, result := range found.results {
		findings = append(findings, regoFinding(o, result))
	}
	for _, failure := range found.failures {
		failure.Related = []finding.Related{{Location: o.Origin.Locate(""), Note: "while checking " + o.String()}}
		failure.About = finding.Subject(o.ID)
		findings = append(findings, failure)
	}
	return findings
}

// checkAll is for an input that holds all the objects.
func (r userRego) checkAll(scope rego.Scope, input any, objects []*object.Object, facts rego.Facts) finding.List {
	results, failures := r.Evaluate(scope, input, facts)
	var findings finding.List
	byID := object.ByID(objects)
	for _, result := range results {
		findings = append(findings, regoFinding(byID[result.Object], result))
	}
	return append(findings, failures...)
}

func fileOf(o *object.Object) string {
	return o.Origin.Locate("kind").File
}

func combinedInput(objects []*object.Object) []map[string]any {
	entries := make([]map[string]any, len(objects))
	for i, o := range objects {
		entries[i] = rego.CombinedEntry(fileOf(o), o.Content)
	}
	slices.SortStableFunc(entries, func(a, b map[string]any) int {
		return cmp.Compare(object.Text(a, "path"), object.Text(b, "path"))
	})
	return entries
}

func clusterInput(objects []*object.Object, facts rego.Facts) map[string]any {
	contents, apps := make([]any, len(objects)), make([]string, len(objects))
	for i, o := range objects {
		contents[i], apps[i] = o.Content, o.Unit
	}
	return map[string]any{"cluster": facts.Cluster, "objects": contents, "apps": apps}
}

func factsOf(cluster generators.Cluster) map[string]any {
	labels := map[string]string{}
	maps.Copy(labels, cluster.Labels)
	return map[string]any{
		"name": cluster.Name, "labels": labels, "platform": cluster.Platform, "kubernetes": cluster.Kubernetes,
		"domain": cluster.Domain,
	}
}

// regoFinding places a result in the input that made the object, or at the rule if there is no object.
func regoFinding(o *object.Object, result rego.Result) finding.Finding {
	resolution := cmp.Or(result.Resolution, "Change the input so that it meets the rule.")
	f := finding.NewError(ruleRegoDeny, result.Rule.At, result.Message, resolution)
	if o != nil {
		f = o.Error(ruleRegoDeny, result.Path, result.Message, resolution)
		f.Related = []finding.Related{{Location: result.Rule.At, Note: "the rule " + result.Rule.String() + " is here"}}
	}
	if result.Rule.Warning {
		f.Severity, f.Rule = finding.Warning, ruleRegoWarn
	}
	f.Policy = result.Rule.String()
	return f
}
