package guardrail

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/check/rego"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/object"
)

func objects(t *testing.T, text string) (all []*object.Object) {
	t.Helper()
	documents, findings := document.Parse("in.yaml", []byte(text))
	require.Empty(t, findings)
	for _, doc := range documents {
		all = append(all, object.New(doc.Content(), doc))
	}
	return all
}

func newChecker(t *testing.T, sources []rego.Source) *Checker {
	t.Helper()
	c, findings := NewChecker(sources)
	require.Empty(t, findings)
	return c
}

func check(t *testing.T, c *Checker, all []*object.Object) (lines []string) {
	t.Helper()
	for _, o := range all {
		for _, f := range c.Check(t.Context(), o) {
			lines = append(lines, fmt.Sprintf("%d %s", f.Line, f.Rule))
		}
	}
	return lines
}

func TestOwnRegoTestsPass(t *testing.T) {
	results, findings := rego.Suite{Program: rego.Program{Sources: Sources()}}.Run(t.Context())
	require.Empty(t, findings)
	tested := map[string]bool{}
	for _, result := range results {
		assert.Empty(t, result.Failure, result.Name)
		tested[result.At.File] = true
	}
	described := Descriptions()
	assert.Len(t, tested, len(described), "each guardrail has a file of tests")
	c := newChecker(t, Sources())
	assert.Empty(t, c.policy.ClusterRules, "a guardrail sees one object")
	for _, rule := range c.policy.ObjectRules {
		assert.NotEmpty(t, described[rulePrefix+nameOf(rule.Package)], "%s needs a description in its METADATA",
			rule.Package)
	}
}

const careless = `apiVersion: apps/v1
kind: Deployment
metadata: {name: chat, namespace: ai}
spec:
  template:
    spec:
      hostPID: true
      containers:
      - image: chat:1
        securityContext: {privileged: true}
      initContainers:
      - image: busybox
      volumes:
      - hostPath: {path: /}
---
{apiVersion: v1, kind: Secret, metadata: {name: plain, namespace: ai}, stringData: {token: x}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}, rules: [{resources: ["*"], verbs: [escalate]}]}
`

func TestWarningsLandOnTheirLines(t *testing.T) {
	c := newChecker(t, Sources())
	want := []string{
		"7 guardrail/privileged-pod", "10 guardrail/privileged-pod", "12 guardrail/floating-tag",
		"14 guardrail/privileged-pod", "16 guardrail/plaintext-secret", "18 guardrail/wildcard-rbac",
		"18 guardrail/escalating-rbac",
	}
	assert.ElementsMatch(t, want, check(t, c, objects(t, careless)))
	// The same content further down a file gets the remembered verdicts, at its own lines.
	assert.Contains(t, check(t, c, objects(t, "\n"+careless)), "13 guardrail/floating-tag")
}

func TestOpinionsOfOneRuleAreOneFinding(t *testing.T) {
	findings := newChecker(t, Sources()).Check(t.Context(), objects(t, careless)[0])
	merged := append(findings.On("a"), findings.On("b")...).Merged()
	require.Len(t, merged, 2)
	assert.Equal(t, []string{"a", "b"}, merged[0].Clusters)
	require.Len(t, merged[0].Related, 2)
	assert.Equal(t, 10, merged[0].Related[0].Line)
	assert.Contains(t, merged[0].Related[0].Note, "Deployment ai/chat: a container is privileged")
	assert.Equal(t, merged, merged.Merged())
}

func TestNewGuardrailNeedsOnlyRego(t *testing.T) {
	added := rego.Source{File: "ingress_class.rego", Data: []byte(`# METADATA
# description: An Ingress has no class.
package guardrail.ingress_class

warn contains {"msg": "no class", "path": "spec"} if {
	input.kind == "Ingress"
	not input.spec.ingressClassName
}
`)}
	assert.Equal(t, map[string]string{"guardrail.ingress_class": "An Ingress has no class."},
		rego.Descriptions([]rego.Source{added}))
	c := newChecker(t, append(Sources(), added))
	const ingress = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: a}\nspec:\n"
	assert.Equal(t, []string{"4 guardrail/ingress-class"}, check(t, c, objects(t, ingress+"  tls: []")))
	assert.Empty(t, check(t, c, objects(t, ingress+"  ingressClassName: public")))
}

func TestAnnotationWaivesOneGuardrailGivenAReason(t *testing.T) {
	role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [{resources: ["*"], verbs: [escalate]}],
  metadata: {name: a, annotations: {precast.run/waive.escalating-rbac: "it installs roles", precast.run/waive.wildcard-rbac: " "}}}`
	assert.Equal(t, []string{"2 guardrail/wildcard-rbac"}, check(t, newChecker(t, Sources()), objects(t, "---\n"+role)))
}
