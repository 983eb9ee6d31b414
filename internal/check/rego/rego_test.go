package rego

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/testing/testenv"
)

var deployment = map[string]any{
	"apiVersion": "apps/v1", "kind": "Deployment",
	"metadata": map[string]any{"name": "chat", "namespace": "ai"}, "spec": map[string]any{"replicas": int64(3)},
}

func sources(texts ...string) []Source {
	var all []Source
	for i, text := range texts {
		all = append(all, Source{File: fmt.Sprintf("%c.rego", 'a'+i), Data: []byte(text)})
	}
	return all
}

func compiled(t *testing.T, texts ...string) *Policy {
	t.Helper()
	policy, findings := Compile(Program{Sources: sources(texts...)})
	require.Empty(t, findings)
	return policy
}

func evaluate(t *testing.T, policy *Policy) ([]Result, finding.List) {
	t.Helper()
	return policy.Evaluate(t.Context(), policy.ObjectRules, LazyValueOf(deployment),
		ValueOf(map[string]any{"cluster": map[string]any{"name": "eu-1"}, "app": "chat", "file": nil}))
}

func messages(results []Result) []string {
	var all []string
	for _, result := range results {
		all = append(all, fmt.Sprintf("warning=%t %s", result.Rule.Warning, result.Message))
	}
	return all
}

func TestAgreesWithConftest(t *testing.T) {
	texts := []string{`package main
deny contains "plain" if input.kind == "Deployment"
deny contains "other kind" if input.kind == "Service"
deny_many contains sprintf("%d replicas", [input.spec.replicas]) if data.lib.many
violation contains {"msg": "structured", "details": {}} if true
violation_excepted contains "excepted" if true
deny_excepted contains "excepted too" if true
warn contains "careful" if true
warn_a_b contains "suffixed" if true
exception contains ["excepted"] if input.metadata.name == "chat"
exception contains ["many"] if input.metadata.name == "other"
`, "package lib\nmany if input.spec.replicas > 2\n", `package team.a
deny contains "unsuffixed and excepted" if true
deny_kept contains "kept" if true
exception contains [""] if true
`}
	dir := t.TempDir()
	for _, source := range sources(texts...) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, source.File), source.Data, 0o600))
	}
	input, err := json.Marshal(deployment)
	require.NoError(t, err)
	conftest := exec.CommandContext(t.Context(), testenv.Program(t, "conftest"),
		"test", "--policy", ".", "--all-namespaces", "--no-fail", "--output", "json", "--parser", "json", "-")
	conftest.Dir, conftest.Stdin = dir, strings.NewReader(string(input))
	output, err := conftest.Output()
	require.NoError(t, err)
	var reports []struct{ Failures, Warnings []struct{ Msg string } }
	require.NoError(t, json.Unmarshal(output, &reports))
	var want []string
	for _, report := range reports {
		for _, failure := range report.Failures {
			want = append(want, "warning=false "+failure.Msg)
		}
		for _, warning := range report.Warnings {
			want = append(want, "warning=true "+warning.Msg)
		}
	}

	results, findings := evaluate(t, compiled(t, texts...))
	assert.Empty(t, findings)
	assert.Len(t, want, 6)
	assert.ElementsMatch(t, want, messages(results))
}

func TestEveryShapeOfRuleDenies(t *testing.T) {
	for name, rule := range map[string]string{
		"v0":                 `deny[msg] { re_match("^Dep", input.kind); msg := "no" }`,
		"v0 with keywords":   "import future.keywords\ndeny contains \"no\" if re_match(\"^Dep\", input.kind)",
		"v1 import":          "import rego.v1\ndeny contains \"no\" if true",
		"v1 map of messages": `deny[msg] if msg := "no"`,
		"v1 map of objects":  `violation[{"msg": msg}] if msg := "no"`,
		"single message":     `deny := "no" if true`,
		"single object":      `deny := {"msg": "no"} if true`,
		"whole input":        `deny contains "no" if { walk(input, [["spec", "replicas"], 3]); json.marshal(input); input.spec == {"replicas": 3} }`,
		"nested name":        `deny.replicas contains "no" if true`,
		"cluster facts":      `deny contains "no" if { data.precast.cluster.name == "eu-1"; input.kind == "Deployment" }`,
		"Windows line ends":  "deny contains \"no\" if {\r\n true\r\n}\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			policy := compiled(t, "package main\n"+rule)
			results, findings := evaluate(t, policy)
			assert.Empty(t, findings)
			assert.Equal(t, []string{"warning=false no"}, messages(results))
			assert.Equal(t, name == "cluster facts", policy.ReadsCluster)
		})
	}
}

func TestClusterRuleNamesObjectAndField(t *testing.T) {
	policy := compiled(t, `package main
cluster_warn contains {"msg": "m", "resolution": "r", "object": o, "path": ["metadata", "labels", "a.b/c", 0]} if some o in input.objects`)
	require.Empty(t, policy.ObjectRules)
	results, findings := policy.Evaluate(t.Context(), policy.ClusterRules,
		ValueOf(map[string]any{"objects": []any{deployment}}), Value{})
	assert.Empty(t, findings)
	assert.Equal(t, []Result{{
		Rule: policy.ClusterRules[0], Message: "m", Resolution: "r", Path: "metadata.labels[a.b/c][0]",
		Object: object.IDOf(deployment),
	}}, results)
}

func TestMistakesAreLocated(t *testing.T) {
	const fine = "package main\ndeny contains \"no\" if input.kind == \"Job\"\n"
	for name, c := range map[string]struct{ text, want, message string }{
		"syntax":          {fine + "deny contains x if {\n x := := 1\n}", "error rego/compile 4", "unexpected"},
		"empty file":      {"", "error rego/compile 1", "empty"},
		"unsafe variable": {fine + "warn contains msg if true", "error rego/compile 3", "msg is unsafe"},
		"network":         {fine + `warn contains "x" if http.send({})`, "error rego/impure 3", "http.send"},
		"name lookup": {fine + `warn contains "x" if net.lookup_ip_addr("")`, "error rego/impure 3",
			"net.lookup_ip_addr"},
		"clock":       {fine + `warn contains "x" if time.now_ns() > 0`, "error rego/impure 3", "time.now_ns"},
		"chance":      {fine + `warn contains "x" if rand.intn("a", 2) > 0`, "error rego/impure 3", "rand.intn"},
		"environment": {fine + `warn contains "x" if opa.runtime().env`, "error rego/impure 3", "opa.runtime"},
		"swapped in": {fine + `warn contains "x" if { count({}) with count as http.send }`, "error rego/compile 3",
			"http"},
		"no rule":        {"package main\nallow if true", "error rego/never-runs 2", "never runs"},
		"only a package": {"package main", "error rego/never-runs 1", "no Rego file"},
		"misspelt rule":  {fine + `denny contains "x" if true`, "warning rego/never-runs 3", "main.denny"},
		"missing data":   {fine + `warn contains "x" if data.teams[_]`, "warning rego/never-runs 3", "data.teams"},
		"review input": {"package main\ndeny contains \"x\" if input.review.object", "warning rego/never-runs 2",
			"admission review"},
		"conflict": {fine + "n := 1 if input.kind\nn := 2 if input.kind\nwarn contains \"x\" if n > 0",
			"error rego/evaluation 4", "conflicting values"},
		"no message": {fine + `warn contains {"message": "x"} if true`, "error rego/evaluation 3", `["message"]`},
		"failed built-in": {fine + `warn contains "x" if to_number(input.kind) > 1`, "warning rego/builtin-error 3",
			"to_number"},
	} {
		t.Run(name, func(t *testing.T) {
			policy, findings := Compile(Program{Sources: sources(c.text)})
			if len(findings) == 0 {
				_, findings = evaluate(t, policy)
			}
			require.NotEmpty(t, findings)
			f := findings[0]
			assert.Equal(t, c.want, fmt.Sprintf("%s %s %d", f.Severity, f.Rule, f.Line))
			assert.Equal(t, "a.rego", f.File)
			assert.Contains(t, f.Message, c.message)
		})
	}
}

const runaway = "package main\nn := numbers.range(1, 2000)\n" +
	"deny contains \"x\" if { some a in n; some b in n; some c in n; a + b + c < 0 }"

func TestRunawayRuleIsStoppedOnce(t *testing.T) {
	policy := compiled(t, runaway)
	policy.StepLimit = 10_000
	_, first := evaluate(t, policy)
	require.Len(t, first, 1)
	assert.Equal(t, RuleTimeLimit, first[0].Rule)
	assert.Equal(t, 3, first[0].Line)

	policy.StepLimit = 0
	_, second := evaluate(t, policy)
	require.Len(t, second, 1)
	assert.Equal(t, RuleTimeLimit, second[0].Rule)
}

func TestInterruptionIsNoPass(t *testing.T) {
	policy := compiled(t, runaway)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, findings := policy.Evaluate(ctx, policy.ObjectRules, ValueOf(deployment), Value{})
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Message, "context canceled")
}

func TestRunsTestRules(t *testing.T) {
	files := sources("package main\ndeny[msg] { input.kind == \"Job\"; msg := \"no\" }", `package main
test_job if count(deny) == 1 with input as parse_config("yaml", "kind: Job")
test_pod if { print("seen"); count(deny) == 1 with input.kind as "Pod" }
test_pod if true
todo_test_later if false
test_kinds[kind] if { some kind in ["Job", "Pod"]; count(deny) == 1 with input.kind as kind }
`)
	summary := func(filter string) []string {
		results, findings := Suite{Program: Program{Sources: files}, Filter: filter, Prefix: "rego/"}.Run(t.Context())
		require.Empty(t, findings)
		var lines []string
		for _, r := range results {
			lines = append(lines, fmt.Sprintf("%s %s %t %q %q", r.At, r.Name, r.Skipped, r.Failure, r.Output))
		}
		return lines
	}
	all := []string{
		`b.rego:2:1 main.test_job false "" ""`,
		`b.rego:3:1 main.test_pod false "the test is false or undefined" "seen\n"`,
		`b.rego:4:1 main.test_pod#01 false "" ""`,
		`b.rego:5:1 main.todo_test_later true "" ""`,
		`b.rego:6:1 main.test_kinds false "the test is false or undefined for Pod" ""`,
	}
	assert.Equal(t, all, summary(""))
	assert.Equal(t, all, summary("."))
	assert.Equal(t, all[1:3], summary("^rego/main.test_pod$"))
	assert.Empty(t, summary("^$"))

	_, findings := Suite{Program: Program{Sources: sources("package main\ntest_x if http.send({})")}}.Run(t.Context())
	require.Len(t, findings, 1)
	assert.Equal(t, ruleImpure, findings[0].Rule)
}

func TestRulesSayTheSameOfTheFieldsThatTheyCanRead(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var randomValue func(depth int) any
	randomValue = func(depth int) any {
		if depth == 0 || random.IntN(5) == 0 {
			return []any{nil, false, "a", []any{map[string]any{"a": "b"}}}[random.IntN(4)]
		}
		fields := map[string]any{}
		for range 3 {
			fields[string(rune('a'+random.IntN(3)))] = randomValue(depth - 1)
		}
		return fields
	}
	reads := []string{
		"input", "input.a", "input.a.b", "input.b[_].c", `input["c"].a[0].a`, "input[_].a", "alias.c",
		"count(input.c.c)",
		`object.get(input.b, ["a", "b"], 1)`, "[k | input.a.a[k]]", "input[input.a.a.a]",
	}
	for range 100 {
		policy := compiled(t, fmt.Sprintf("package main\nimport input.b.b as alias\n"+
			"deny contains json.marshal(%s) if true\ndeny contains \"absent\" if count([v | v := %s]) == 0",
			reads[random.IntN(len(reads))], reads[random.IntN(len(reads))]))
		for range 10 {
			input := randomValue(4)
			want, _ := policy.Evaluate(t.Context(), policy.ObjectRules, ValueOf(input), Value{})
			got, _ := policy.Evaluate(t.Context(), policy.ObjectRules, ValueOf(policy.InputFields.of(input)), Value{})
			require.Equal(t, messages(want), messages(got))
		}
	}
}
