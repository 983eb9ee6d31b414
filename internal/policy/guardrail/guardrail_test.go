package guardrail

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/policy/rego"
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

func check(t *testing.T, c *Checker, all []*object.Object) (lines []string) {
	t.Helper()
	warnings, failures := c.Check(t.Context(), all)
	require.Empty(t, failures)
	for _, w := range warnings {
		lines = append(lines, fmt.Sprintf("%d %s", w.Object.Origin.Locate(w.Path).Line, w.Rule))
	}
	return lines
}

func TestOwnRegoTestsPass(t *testing.T) {
	results, findings := rego.Test(t.Context(), Sources(), nil)
	require.Empty(t, findings)
	tested := map[string]bool{}
	for _, result := range results {
		assert.Empty(t, result.Failure, result.Name)
		tested[result.At.File] = true
	}
	assert.Len(t, tested, len(Rules()))
}

const careless = `apiVersion: apps/v1
kind: Deployment
metadata: {name: chat, namespace: ai}
spec:
  replicas: 2
  template:
    spec:
      serviceAccountName: chat
      hostPID: true
      containers:
      - image: chat:1
        securityContext: {privileged: true}
        envFrom:
        - secretRef: {name: synced}
        - secretRef: {name: external}
        - secretRef: {name: maybe, optional: true}
        env:
        - valueFrom: {secretKeyRef: {name: plain, key: token}}
        - valueFrom: {secretKeyRef: {name: plain, key: tokn}}
      initContainers:
      - image: busybox
      volumes:
      - persistentVolumeClaim: {claimName: data}
      - hostPath: {path: /}
      - projected: {sources: [{configMap: {name: gone}}, {configMap: {name: gone}}]}
---
{apiVersion: v1, kind: Secret, metadata: {name: plain, namespace: ai}, stringData: {token: x}}
---
{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: a, namespace: ai}, spec: {target: {name: synced}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: ai}, spec: {accessModes: [ReadWriteOnce]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}, rules: [{resources: ["*"], verbs: [escalate]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a, namespace: ai}, roleRef: {kind: ClusterRole, name: a}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b, namespace: ai}, roleRef: {kind: Role, name: a}}
`

func TestWarningsLandOnTheirLines(t *testing.T) {
	c := NewChecker([]object.ID{{Kind: "Secret", Name: "external"}})
	want := []string{
		"5 guardrail/rwo-replicas", "8 guardrail/dangling-reference", "9 guardrail/privileged-pod", "12 guardrail/privileged-pod",
		"19 guardrail/dangling-reference", "21 guardrail/floating-tag", "24 guardrail/privileged-pod", "25 guardrail/dangling-reference",
		"27 guardrail/plaintext-secret", "33 guardrail/wildcard-rbac", "33 guardrail/escalating-rbac", "37 guardrail/dangling-reference",
	}
	assert.ElementsMatch(t, want, check(t, c, objects(t, careless)))
	// The same content further down a file gets the remembered verdicts, at its own lines.
	assert.Contains(t, check(t, c, objects(t, "\n"+careless)), "22 guardrail/floating-tag")
}

func TestExcerptsLoseNothing(t *testing.T) {
	for _, o := range objects(t, careless) {
		whole := evaluate(t.Context(), compiled().ObjectRules, o.Content)
		assert.ElementsMatch(t, whole.results, NewChecker(nil).examine(t.Context(), o).results, o.ID)
	}
}

func TestAnnotationWaivesOneGuardrailGivenAReason(t *testing.T) {
	role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [{resources: ["*"], verbs: [escalate]}],
  metadata: {name: a, annotations: {precast.run/waive.escalating-rbac: "it installs roles", precast.run/waive.wildcard-rbac: " "}}}`
	assert.Equal(t, []string{"2 guardrail/wildcard-rbac"}, check(t, NewChecker(nil), objects(t, "---\n"+role)))
}

func TestTheGuardrailsPassEveryCheckOfTheCompiler(t *testing.T) {
	_, findings := rego.Compile(slices.DeleteFunc(Sources(), func(s rego.Source) bool { return rego.IsTest(s.File) }))
	require.Empty(t, findings)
}
