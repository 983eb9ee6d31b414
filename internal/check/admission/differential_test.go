package admission_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/commands/replay"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/testing/testenv"
)

// TestAgainstARealServer is the evidence that offline verdicts are a cluster's.
// docs/reference/policy-testing.md lists the differences that it allows.
func TestAgainstARealServer(t *testing.T) {
	auditLog, auditPolicy := filepath.Join(t.TempDir(), "audit.log"), filepath.Join(t.TempDir(), "audit.yaml")
	require.NoError(t, os.WriteFile(auditPolicy, []byte(`{"apiVersion": "audit.k8s.io/v1", "kind": "Policy",
		"rules": [{"level": "Metadata", "resources": [{"resources": ["configmaps"]}]}]}`), 0o600))
	server := testenv.Start(t, testenv.WithDefaultPlugins, func(env *envtest.Environment) {
		env.ControlPlane.GetAPIServer().Configure().
			Set("feature-gates", "MutatingAdmissionPolicy=true").Set("runtime-config",
			"admissionregistration.k8s.io/v1beta1=true").
			Set("audit-policy-file", auditPolicy).Set("audit-log-path", auditLog)
	})
	version, err := discovery.NewDiscoveryClientForConfigOrDie(server.Config).ServerVersion()
	require.NoError(t, err)
	cluster, findings := admission.NewEngine().Cluster(admission.Config{
		Kubernetes: version.Major + "." + version.Minor,
	})
	require.Empty(t, findings)
	replayer, err := replay.Connect(t.Context(), server.Config)
	require.NoError(t, err)

	t.Run("stores the same policies and bindings", func(t *testing.T) { compareStorability(t, server, cluster) })
	t.Run("gives the verdicts of the scenarios", func(t *testing.T) { runSuites(t, scenarioSuite(t), replayer) })
	t.Run("mutates alike", func(t *testing.T) { runSuites(t, "testdata/mutating.yaml", replayer) })
	t.Run("records the same audit annotations", func(t *testing.T) {
		log, err := os.ReadFile(auditLog)
		require.NoError(t, err)
		for _, recorded := range []string{
			`"audit/who":"audit"`, `{\"message\":\"one\",\"policy\":\"audit\",\"binding\":\"audit-0\"`,
		} {
			assert.Positive(t, strings.Count(string(log), recorded), recorded)
		}
		assert.Zero(t, strings.Count(string(log), "audit/nothing"))
	})
	t.Run("gives the verdicts of the built-in policies' suites", func(t *testing.T) {
		runSuites(t, "../../../policies", replayer)
	})
	t.Run("is left with no policy under test", func(t *testing.T) {
		var policies admissionregistrationv1.ValidatingAdmissionPolicyList
		require.NoError(t, server.Client.List(t.Context(), &policies))
		for _, policy := range policies.Items {
			assert.Equal(t, "precast-replay-configmap.v1", policy.Name)
		}
	})
	t.Run("presents random objects alike", func(t *testing.T) { compareObjects(t, server, cluster) })
	t.Run("is refused for a replay once it has workloads", func(t *testing.T) {
		for _, text := range []string{
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: default}}",
			"{apiVersion: v1, kind: Pod, metadata: {name: app, namespace: default}, spec: {serviceAccountName: app, " +
				"containers: [{name: c, image: app}]}}",
		} {
			require.NoError(t, server.Apply(t.Context(), parse(t, "%s", text).Content()))
		}
		_, err := replay.Connect(t.Context(), server.Config)
		assert.ErrorContains(t, err, "use a throwaway cluster")
	})
}

func compareStorability(t *testing.T, server *testenv.Server, cluster *admission.Cluster) {
	const rule = `{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}`
	policy := parse(t, `{matchConstraints: {resourceRules: [%s]}, validations: [{expression: "true"}]}`, rule)
	binding := parse(t, "{policyName: a, validationActions: [Deny]}")

	compare := func(kind string, spec any, at string) {
		content := policyObject(kind, "storable", spec)
		problems, err := cluster.Check(t.Context(), object.New(content, nil))
		require.NoError(t, err)
		err = server.Client.Create(t.Context(), (&unstructured.Unstructured{Object: content}).DeepCopy(),
			client.DryRunAll, client.FieldValidation("Strict"))
		if at == "" {
			assert.Empty(t, problems, "%v", spec)
			assert.NoError(t, err, "%v", spec) //nolint:testifylint // The other rows are still worth seeing.
		} else if assert.NotEmpty(t, problems, "%v", spec) {
			assert.True(t, slices.ContainsFunc(problems, func(p finding.Finding) bool { return p.Path == at }),
				"%v: %v", spec, problems)
			assert.ErrorContains(t, err, at, "%v", spec)
		}
	}
	rows := parseFile(t, "testdata/storable.yaml")[0]
	for _, row := range rows.Elements("policy") {
		compare("ValidatingAdmissionPolicy", document.Merge(policy, row.Get("spec")).Value(), row.Text("at"))
	}
	for _, row := range rows.Elements("binding") {
		compare("ValidatingAdmissionPolicyBinding", document.Merge(binding, row.Get("spec")).Value(), row.Text("at"))
	}
	for _, row := range rows.Elements("rule") {
		rules, at := []any{document.Merge(parse(t, rule), row.Get("spec")).Value()}, row.Text("at")
		if at != "" {
			at = fmt.Sprintf("spec.matchResources.resourceRules[0].%s", at)
		}
		compare("ValidatingAdmissionPolicyBinding",
			object.Set(binding.Content(), rules, "matchResources", "resourceRules"), at)
	}
}
