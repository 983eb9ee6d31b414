package check

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/generators"
)

// engineParts can each change what a cluster says about the Deployment.
var engineParts = []string{
	`{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: needsmap}, spec: {
  crd: {spec: {names: {kind: NeedsMap}}}, targets: [{target: admission.k8s.gatekeeper.sh, rego:
  "package a\nviolation[{\"msg\": \"no map\"}] { not data.inventory.namespace.ai.v1.ConfigMap.limits }"}]}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsMap, metadata: {name: map}, spec: {match: {kinds: [{kinds: [Pod]}]}}}`,
	`{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: tier}, spec: {
  matchConstraints: {namespaceSelector: {matchLabels: {strict: "yes"}},
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]},
  validations: [{expression: "object.metadata.labels.tier == 'db'", message: wrong tier}]}}`,
	`{apiVersion: policies.kyverno.io/v1, kind: PolicyException, metadata: {name: all, namespace: ai},
  spec: {policyRefs: [{kind: ValidatingPolicy, name: tier}]}}`,
	`{apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: ai}}`,
	`{apiVersion: v1, kind: Namespace, metadata: {name: ai, labels: {strict: "yes"}}}`,
	`{apiVersion: config.gatekeeper.sh/v1alpha1, kind: Config, metadata: {name: config, namespace: ai},
  spec: {match: [{excludedNamespaces: [ai], processes: ["*"]}]}}`,
	`{apiVersion: mutations.gatekeeper.sh/v1, kind: AssignMetadata, metadata: {name: tier}, spec: {location: metadata.labels.tier}}`,
}

func TestClustersWithOtherPoliciesShareNoVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shared, _ := newChecker(t, Config{}, nil)
	verdicts := map[string]bool{}
	for range 40 {
		parts := []string{deployment}
		for i, part := range engineParts {
			if random.IntN(4) > 0 && (i < 2 || random.IntN(2) > 0) {
				parts = append(parts, part)
			}
		}
		objects := objectsOf(t, "in.yaml", strings.Join(parts, "\n---\n"))
		alone, _ := newChecker(t, Config{}, nil)
		want := run(t, alone, generators.Cluster{}, objects, nil)
		require.Equal(t, want, run(t, shared, generators.Cluster{}, objects, nil))
		var denials []string
		for _, f := range want {
			if f.Rule == ruleDenied {
				denials = append(denials, fmt.Sprint(f.Severity, f.Policy))
			}
		}
		verdicts[fmt.Sprint(denials)] = true
	}
	assert.GreaterOrEqual(t, len(verdicts), 4, "the clusters must differ in their verdicts")
}
