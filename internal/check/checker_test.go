package check

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/waiver"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/snapshot"
	"github.com/precast-run/precast/internal/core/tree"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: chat, namespace: ai}
spec:
  replicas: 3
  selector: {matchLabels: {app: chat}}
  template:
    metadata: {labels: {app: chat, tier: web}}
    spec:
      containers:
      - {name: chat, image: "chat:1"}
`

func edit(text string, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(text)
}

// policy is a policy for Deployments, with its binding.
func policy(operations, expression string) string {
	return fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: limit}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [%s], resources: [deployments]}]
  validations:
  - {expression: %q, message: too much}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: limit}
spec: {policyName: limit, validationActions: [Deny]}
`, operations, expression)
}

var replicaLimit = policy("CREATE, UPDATE", "has(object.spec) && object.spec.replicas <= 2")

func objectsOf(t testing.TB, file, text string) (objects []*object.Object) {
	t.Helper()
	documents, findings := document.Parse(file, []byte(text))
	require.Empty(t, findings)
	for _, doc := range documents {
		objects = append(objects, object.New(doc.Content(), doc))
	}
	return objects
}

func newChecker(t testing.TB, config Config, files map[string]string) (*Checker, finding.List) {
	t.Helper()
	config.External = append(config.External, object.ID{Kind: "Namespace", Name: "ai"})
	config.Tree, config.Policies.Files = tree.OnDisk(t.TempDir()), slices.Collect(maps.Keys(files))
	for name, text := range files {
		require.NoError(t, os.WriteFile(config.Tree.Abs(name), []byte(text), 0o600))
	}
	return New(config)
}

func run(t testing.TB, c *Checker, cluster generators.Cluster, objects, previous []*object.Object) finding.List {
	return c.Run(t.Context(), &snapshot.Snapshot{Objects: previous},
		&snapshot.Snapshot{Cluster: cluster, Objects: objects})
}

func brief(findings finding.List) (lines []string) {
	for _, f := range findings.Merged() {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Severity, f.Rule))
	}
	return lines
}

func TestCheck(t *testing.T) {
	const namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: ai, labels: " +
		"{pod-security.kubernetes.io/%s: restricted}}}"
	const widgets = "---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}\n---\n" +
		"{apiVersion: example.com/v1, kind: Widget, metadata: {name: b}}"
	otherSelector, floating := edit(deployment, "{app: chat}", "{tier: web}"), edit(deployment, "chat:1", "chat")
	for name, c := range map[string]struct {
		config              Config
		vap, rego, now, old string
		want                []string
	}{
		"clean":       {now: deployment},
		"held policy": {vap: replicaLimit, now: deployment, want: []string{"in.yaml:5 error policy/denied"}},
		"rendered policy": {
			now: deployment + "---\n" + replicaLimit, want: []string{"in.yaml:5 error policy/denied"},
		},
		"warning": {
			vap: edit(replicaLimit, "Deny", "Warn"), now: deployment, want: []string{"in.yaml:5 warning policy/warned"},
		},
		"several fields": {
			vap: policy("CREATE", "object.spec.replicas < 2 || object.metadata.name.startsWith('x')"), now: deployment,
			want: []string{"in.yaml:1 error policy/denied"},
		},
		"unbound policy": {
			vap: strings.Split(replicaLimit, "---")[0], now: deployment,
			want: []string{"vap.yaml:3 warning policy/unbound"},
		},
		"update": {
			vap: policy("UPDATE", "object.spec.replicas >= oldObject.spec.replicas"),
			old: edit(deployment, "s: 3", "s: 4"), now: deployment, want: []string{"in.yaml:5 error policy/denied"},
		},
		"update is no create": {
			vap: policy("CREATE", "false"), old: edit(deployment, "s: 3", "s: 4"), now: deployment,
		},
		"unchanged and frozen": {
			vap: policy("CREATE, UPDATE", "request.operation != 'UPDATE'"), old: deployment, now: deployment,
		},
		"unchanged and at odds": {
			vap: replicaLimit, old: deployment, now: deployment, want: []string{"in.yaml:5 error policy/denied"},
		},
		"delete": {
			vap: policy("DELETE", "false"), old: deployment, want: []string{"golden.yaml:1 error policy/denied"},
		},
		"delete by the right user": {
			config: Config{User: admission.User{Name: "argo", Groups: []string{"ops"}}}, old: deployment,
			vap: policy("DELETE", "request.userInfo.username == 'argo' && 'ops' in request.userInfo.groups"),
		},
		"unknown field": {
			now: edit(deployment, "replicas", "replicsa"), want: []string{"in.yaml:5 error kubernetes/unknown-field"},
		},
		"correcting invalid past": {old: edit(otherSelector, "replicas", "replicsa"), now: deployment},
		"deleting invalid past":   {vap: policy("DELETE", "true"), old: edit(deployment, "replicas", "replicsa")},
		"immutable field": {
			old: otherSelector, now: deployment, want: []string{"in.yaml:6 error kubernetes/immutable-field"},
		},
		"invalid spec": {
			now:  edit(deployment, "{app: chat}", "{app: other}"),
			want: []string{"in.yaml:8 error kubernetes/invalid-spec"},
		},
		"pod security": {
			now:  deployment + fmt.Sprintf(namespace, "enforce"),
			want: []string{"in.yaml:9 error kubernetes/pod-security"},
		},
		"pod security warning": {
			vap: fmt.Sprintf(namespace, "warn"), now: deployment,
			want: []string{"in.yaml:9 warning kubernetes/pod-security"},
		},
		"unknown kind": {now: widgets, want: []string{"in.yaml:2 warning policy/unknown-kind"}},
		"declared kind": {now: widgets, config: Config{
			Catalog: catalog.Builtin().With(catalog.Kind{Group: "example.com", Kind: "Widget", Plural: "widgets"}),
		}},
		"assumed kind": {
			now:    "---\n{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: a}}",
			config: Config{Catalog: catalog.Builtin().With(catalog.Ecosystem()...)},
			want:   []string{"in.yaml:2 warning policy/unknown-kind"},
		},
		"encrypted Secret": {
			now: "---\n{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: ai}, data: {a: 'ENC[x]'}, " +
				"sops: {mac: x}}",
		},
		"guardrail": {now: floating, want: []string{"in.yaml:11 warning guardrail/floating-tag"}},
		"rego": {
			rego: "package main\ndeny contains {\"msg\": \"no\", \"path\": \"spec.replicas\"} if input.spec.replicas " +
				"> 2\nwarn contains \"hm\" if data.precast.cluster.labels.env == \"prod\"",
			now: deployment, want: []string{"in.yaml:1 warning rego/warn", "in.yaml:5 error rego/deny"},
		},
		"rego for the cluster": {
			rego: "package main\ncluster_deny contains \"no\" if input.cluster.name == \"eu-1\"\n" +
				"cluster_warn contains {\"msg\": \"hm\", \"object\": o} if some o in input.objects",
			now: deployment, want: []string{"in.yaml:1 warning rego/warn", "own.rego:2 error rego/deny"},
		},
		"broken rego": {rego: "package main\ndeny contains x if true", now: floating, want: []string{
			"in.yaml:11 warning guardrail/floating-tag", "own.rego:2 error rego/compile",
		}},
		"misspelt policy": {
			vap:  edit(replicaLimit, "kind: ValidatingAdmissionPolicyBinding", "kind: ValidatingAdmissionPolicyBindng"),
			want: []string{"vap.yaml:3 warning policy/unbound", "vap.yaml:11 error policy/file"},
		},
		"singular resource": {
			vap: edit(replicaLimit, "deployments", "deployment"), now: deployment,
			want: []string{"vap.yaml:6 warning policy/unknown-resource"},
		},
		"two policies of one name": {
			vap: replicaLimit + "---\n" + policy("CREATE", "true"), now: deployment,
			want: []string{"vap.yaml:17 warning policy/replaced"},
		},
		"invalid param": {
			vap: edit(replicaLimit, "spec:\n", "spec:\n  paramKind: {apiVersion: v1, kind: ConfigMap}\n", "[Deny]",
				"[Deny], paramRef: {name: max, parameterNotFoundAction: Allow}") +
				"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: max, namespace: ai}, data: {max: 2}}",
			now: deployment, want: []string{"vap.yaml:16 error kubernetes/wrong-type"},
		},
		"uncompilable policy": {
			vap: policy("CREATE", "1 +"), now: deployment, want: []string{"vap.yaml:8 error policy/cel"},
		},
		"not an object": {vap: "teams: [a]", want: []string{"vap.yaml:1 error policy/file"}},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{
				"vap.yaml": c.vap, "own_test.rego": "not read",
				"vap_test.yaml": "{apiVersion: precast.run/v1alpha1, kind: PolicyTest}",
			}
			if c.rego != "" {
				files["own.rego"] = c.rego
			}
			g, findings := newChecker(t, c.config, files)
			cluster := generators.Cluster{Name: "eu-1", Labels: map[string]string{"env": "prod"}}
			findings = append(findings,
				run(t, g, cluster, objectsOf(t, "in.yaml", c.now), objectsOf(t, "golden.yaml", c.old))...)
			assert.Equal(t, c.want, brief(findings), findings)
		})
	}
}

func TestWaivers(t *testing.T) {
	const denied, floats = "in.yaml:5 error policy/denied", "in.yaml:11 warning guardrail/floating-tag"
	const waived, unused = "in.yaml:5 warning policy/waived", "precast.yaml:1 warning policy/unused-waiver"
	for name, c := range map[string]struct {
		waiver waiver.Waiver
		want   []string
	}{
		"guardrail":    {waiver.Waiver{Rule: "guardrail/floating-tag", Object: "Deployment/chat"}, []string{denied}},
		"denial":       {waiver.Waiver{Rule: "policy/denied", Object: "Deployment/ai/chat"}, []string{waived, floats}},
		"one policy":   {waiver.Waiver{Rule: "policy/denied:limit"}, []string{waived, floats}},
		"other policy": {waiver.Waiver{Rule: "policy/denied:other"}, []string{denied, floats, unused}},
		"other namespace": {waiver.Waiver{Rule: "policy/denied", Object: "Deployment/web/chat"},
			[]string{denied, floats, unused}},
		"other cluster": {waiver.Waiver{Rule: "policy/denied", Clusters: []string{"us-1"}},
			[]string{denied, floats, unused}},
	} {
		t.Run(name, func(t *testing.T) {
			c.waiver.At = finding.StartOf("precast.yaml")
			g, _ := newChecker(t, Config{}, map[string]string{"vap.yaml": replicaLimit})
			findings := run(t, g, generators.Cluster{Name: "eu-1"},
				objectsOf(t, "in.yaml", edit(deployment, "chat:1", "chat")), nil)
			waivers := waiver.NewSet([]waiver.Waiver{c.waiver})
			findings, used := waivers.Apply("eu-1", findings)
			assert.Equal(t, c.want, brief(append(findings, waivers.Unused(used)...)))
		})
	}
}

func TestRememberedVerdictsEqualFreshOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	anyCluster := func() string {
		return oneOf("", "\n") + edit(deployment, "s: 3", oneOf("s: 1", "s: 3"), "chat:1", oneOf("chat", "chat:1"),
			"{app: chat}", oneOf("{app: chat}", "{tier: web}")) +
			oneOf("", "---\n"+replicaLimit, "---\n"+policy("UPDATE", "object.spec == oldObject.spec")) +
			oneOf("",
				"---\n{apiVersion: v1, kind: Namespace, metadata: {name: ai, labels: "+
					"{pod-security.kubernetes.io/enforce: "+oneOf("baseline", "restricted")+"}}}")
	}
	files := map[string]string{"own.rego": "package main\nwarn contains \"one\" if input.spec.replicas == 1"}
	shared, _ := newChecker(t, Config{}, files)
	for range 40 {
		now, old := objectsOf(t, "in.yaml", anyCluster()), objectsOf(t, "golden.yaml", oneOf("", anyCluster()))
		fresh, _ := newChecker(t, Config{}, files)
		require.Equal(t, run(t, fresh, generators.Cluster{}, now, old),
			run(t, shared, generators.Cluster{}, now, old))
	}
}

func TestWorkloadsOfOneShapeKeepTheirOwnVerdicts(t *testing.T) {
	withVariable := func(replicas, value string) string {
		return edit(deployment, "s: 3", "s: "+replicas, `image: "chat:1"`,
			`image: "chat:1", env: [{name: LEVEL, value: `+value+`}]`)
	}
	onPods := edit(policy("CREATE", "object.spec.containers[0].env[0].value != 'debug'"), "[apps]", `[""]`,
		"deployments", "pods")
	for name, c := range map[string]struct{ held, want string }{
		"policy on the workload": {policy("CREATE", "object.spec.replicas < 5"), "policy/denied"},
		"policy on its pods":     {onPods, "policy/denied"},
		"quota": {"{apiVersion: v1, kind: ResourceQuota, metadata: {name: small, namespace: ai}, " +
			"spec: {hard: {pods: 5}}}", "kubernetes/quota"},
	} {
		t.Run(name, func(t *testing.T) {
			g, _ := newChecker(t, Config{}, map[string]string{"held.yaml": c.held})
			require.Empty(t,
				run(t, g, generators.Cluster{}, objectsOf(t, "in.yaml", withVariable("2", "info")), nil))
			findings := run(t, g, generators.Cluster{}, objectsOf(t, "in.yaml", withVariable("9", "debug")),
				nil)
			require.Len(t, findings, 1)
			require.Equal(t, c.want, findings[0].Rule)
		})
	}
}
