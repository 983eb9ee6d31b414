package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/check/rego"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/snapshot"
)

const (
	ruleRegoDeny = "rego/deny"
	ruleRegoWarn = "rego/warn"
)

// userRego is one program of the user's.
type userRego struct {
	*rego.Sandbox
	isCombined bool
	evaluated  memo.Cache[evaluationKey, rego.Outcome]
}

type evaluationKey struct {
	content            object.Digest
	cluster, app, file string
}

func (c *Checker) addRego(program rego.Program) finding.List {
	if len(program.Sources) == 0 {
		return nil
	}
	sandbox, findings := rego.NewSandbox(program)
	if sandbox == nil {
		return findings
	}
	c.rego = append(c.rego, userRego{sandbox, program.IsCombined, memo.New[evaluationKey, rego.Outcome](cacheSize)})
	i := slices.IndexFunc(sandbox.ObjectRules, func(r *rego.Rule) bool { return r.Package == c.ForcedNamespace })
	if i >= 0 {
		findings = append(findings, finding.NewWarning("rego/package-as-namespace", sandbox.ObjectRules[i].At,
			fmt.Sprintf("--namespace %s puts the objects into that namespace, and does not pick this package as it "+
				"does in conftest", c.ForcedNamespace),
			"Drop the flag, and name only the files of the packages that you want to run."))
	}
	return findings
}

// HasRego reports whether the user's Rego has rules to run.
func (c *Checker) HasRego() bool {
	return len(c.rego) > 0
}

// forRego leaves out what a controller makes, which no input can change to suit a rule.
func forRego(cluster *snapshot.Snapshot) []*object.Object {
	return slices.DeleteFunc(slices.Clone(cluster.Objects), (*object.Object).IsOnlyForPolicies)
}

func checkRego(_ context.Context, c *Change) finding.List {
	if !c.HasRego() {
		return nil
	}
	return c.RunRego(c.After.Cluster, forRego(c.After))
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
			findings = append(findings, program.checkEach(cluster, objects)...)
		}
		if len(program.ClusterRules) > 0 {
			input := clusterInput(objects, facts)
			findings = append(findings, program.checkAll(rego.WholeCluster, input, objects, facts)...)
		}
	}
	return findings
}

// Expect evaluates the Rego for clusters that are about to be checked, in one call to a worker and not one for each.
func (c *Checker) Expect(clusters []*snapshot.Snapshot) {
	for _, program := range c.rego {
		if program.isCombined {
			continue
		}
		var inputs []objectInput
		for _, cluster := range clusters {
			inputs = append(inputs, program.inputsOf(cluster.Cluster, forRego(cluster))...)
		}
		program.outcomes(inputs)
	}
}

// checkEach gives the rules one object at a time.
func (r userRego) checkEach(cluster generators.Cluster, objects []*object.Object) (findings finding.List) {
	for i, outcome := range r.outcomes(r.inputsOf(cluster, objects)) {
		findings = append(findings, findingsAbout(objects[i], outcome)...)
	}
	return findings
}

// objectInput has only the facts that the program reads.
type objectInput struct {
	key evaluationKey
	rego.Input
}

func (r userRego) inputsOf(cluster generators.Cluster, objects []*object.Object) []objectInput {
	var shared objectInput
	if r.ReadsCluster {
		shared.Facts.Cluster = factsOf(cluster)
		shared.key.cluster = fmt.Sprintf("%q", shared.Facts.Cluster)
	}
	inputs := make([]objectInput, len(objects))
	for i, o := range objects {
		input := shared
		input.key.content, input.Value = o.Digest(), o.Content
		if r.ReadsApp {
			input.key.app, input.Facts.App = o.Unit, o.Unit
		}
		if r.ReadsFile {
			input.key.file = fileOf(o)
			input.Facts.File = map[string]string{"name": path.Base(input.key.file), "dir": path.Dir(input.key.file)}
		}
		inputs[i] = input
	}
	return inputs
}

func (r userRego) outcomes(inputs []objectInput) []rego.Outcome {
	keys := make([]evaluationKey, len(inputs))
	for i, input := range inputs {
		keys[i] = input.key
	}
	return r.evaluated.GetAll(keys, func(missing []int) []rego.Outcome {
		asked := make([]rego.Input, len(missing))
		for i, index := range missing {
			asked[i] = inputs[index].Input
		}
		return r.Evaluate(rego.EachObject, asked...)
	})
}

func findingsAbout(o *object.Object, outcome rego.Outcome) (findings finding.List) {
	for _, result := range outcome.Results {
		findings = append(findings, regoFinding(o, result))
	}
	for _, failure := range outcome.Failures {
		// A limit may have been passed on any object of a batch.
		if failure.Rule != rego.RuleTimeLimit {
			failure.Related = []finding.Related{{Location: o.Origin.Locate(""), Note: "while checking " + o.String()}}
			failure.About = finding.Subject(o.ID)
		}
		findings = append(findings, failure)
	}
	return findings
}

// checkAll is for an input that holds all the objects.
func (r userRego) checkAll(scope rego.Scope, input any, objects []*object.Object, facts rego.Facts) finding.List {
	outcome := r.Evaluate(scope, rego.Input{Value: input, Facts: facts})[0]
	var findings finding.List
	byID := object.ByID(objects)
	for _, result := range outcome.Results {
		findings = append(findings, regoFinding(byID[result.Object], result))
	}
	return append(findings, outcome.Failures...)
}

func fileOf(o *object.Object) string {
	return o.Origin.Locate("kind").File
}

func combinedInput(objects []*object.Object) []map[string]any {
	inFileOrder := slices.SortedStableFunc(slices.Values(objects), func(a, b *object.Object) int {
		first, second := a.Origin.Locate("kind"), b.Origin.Locate("kind")
		return cmp.Or(cmp.Compare(first.File, second.File), cmp.Compare(first.Line, second.Line))
	})
	entries := make([]map[string]any, len(objects))
	for i, o := range inFileOrder {
		entries[i] = rego.CombinedEntry(fileOf(o), o.Content)
	}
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
