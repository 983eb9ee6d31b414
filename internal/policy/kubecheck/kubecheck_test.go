package kubecheck

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission"
	"github.com/precast-run/precast/internal/testing/testenv"
)

const (
	template    = `{metadata: {labels: {app: a, tier: b}}, spec: {containers: [{name: a, image: "a:1"}]}}`
	workload    = `apiVersion: apps/v1, spec: {selector: {matchLabels: {app: a}}, template: ` + template + `}`
	deployment  = `kind: Deployment, ` + workload
	statefulSet = `kind: StatefulSet, ` + workload
	daemonSet   = `kind: DaemonSet, ` + workload
	job         = `kind: Job, apiVersion: batch/v1, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}`
	service     = `kind: Service, apiVersion: v1, spec: {ports: [{port: 80}]}`
	claim       = `kind: PersistentVolumeClaim, apiVersion: v1, spec: {accessModes: [ReadWriteOnce], storageClassName: a, resources: {requests: {storage: 2Gi}}}`
	binding     = `kind: RoleBinding, apiVersion: rbac.authorization.k8s.io/v1, roleRef: {kind: Role, name: a}`
	secret      = `kind: Secret, apiVersion: v1, stringData: {a: hunter2}`
	configMap   = `kind: ConfigMap, apiVersion: v1, data: {a: x}`
	autoscaler  = `kind: HorizontalPodAutoscaler, apiVersion: autoscaling/v2, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}`
	pod         = `kind: Pod, apiVersion: v1, spec: {containers: [{name: a, image: "a:1"}]}`
)

func inPod(fields string) string { return "spec: {template: {spec: {" + fields + "}}}" }

func inContainer(fields string) string { return inPod("containers: [{name: a, " + fields + "}]") }

// merged builds an object from the fields of flow maps, each laid over the one before.
func merged(t *testing.T, namespace, name string, layers ...string) *object.Object {
	t.Helper()
	doc := document.FromValue(map[string]any{"metadata": map[string]any{"namespace": namespace, "name": name}}, document.Position{})
	for _, layer := range layers {
		documents, findings := document.Parse("case.yaml", []byte("---\n{"+layer+"}"))
		require.Empty(t, findings)
		doc = document.Merge(doc, documents[0])
	}
	return object.New(doc.Content(), doc)
}

// agree asserts that the server refuses exactly when there is a problem, and that the problem is at the field.
func agree(t *testing.T, field string, problems problem.List, serverErr error) {
	t.Helper()
	if field == "" {
		require.NoError(t, serverErr)
		assert.Empty(t, problems)
		return
	}
	require.Error(t, serverErr)
	require.Len(t, problems, 1)
	assert.True(t, strings.HasSuffix(problems[0].Path, field), problems[0].Path)
	assert.NotContains(t, problems[0].Message, "aHVudGVy", "a Secret's value must not be shown")
}

func TestAgainstServer(t *testing.T) {
	server := testenv.Start(t)
	t.Run("spec", func(t *testing.T) { testSpec(t, server) })
	t.Run("update", func(t *testing.T) { testUpdate(t, server) })
	t.Run("pod security", func(t *testing.T) { testPodSecurity(t, server) })
}

func testSpec(t *testing.T, server *testenv.Server) {
	for i, c := range []struct{ base, patch, field string }{
		{deployment, "", ""},
		{job, "", ""},
		{deployment, "spec: {replicas: -1}", "spec.replicas"},
		{deployment, "spec: {selector: null}", "spec.selector"},
		{deployment, "spec: {selector: {matchLabels: {app: b}}}", "metadata.labels"},
		{deployment, "spec: {selector: {matchExpressions: [{key: tier, operator: Exists}]}}", ""},
		{deployment, "spec: {selector: {matchExpressions: [{key: tier, operator: In}]}}", "spec.selector"},
		{deployment, "spec: {strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}}", "rollingUpdate"},
		{deployment, inPod("restartPolicy: Never"), "restartPolicy"},
		{job, inPod("restartPolicy: null"), "restartPolicy"},
		{deployment, inPod("containers: null"), "containers"},
		{deployment, inPod("containers: [{name: typo, env: [{name: A}]}]"), "containers[1].image"},
		{deployment, inPod(`initContainers: [{name: a, image: "a:1"}]`), "initContainers[0].name"},
		{deployment, inPod("volumes: [{name: v}, {name: v}]"), "volumes[1].name"},
		{deployment, inPod("volumes: [{name: my_volume}]"), "volumes[0].name"},
		{deployment, inPod("volumes: [{name: v, emptyDir: {}, secret: {secretName: s}}]"), "volumes[0]"},
		{deployment, inContainer("volumeMounts: [{name: v, mountPath: /v}]"), "volumeMounts[0].name"},
		{statefulSet, "spec: {volumeClaimTemplates: [{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], " +
			"template: {spec: {containers: [{name: a, volumeMounts: [{name: v, mountPath: /v}]}]}}}", ""},
		{deployment, inPod("volumes: [{name: v}, {name: w}], containers: [{name: a, volumeMounts: [{name: v, mountPath: /v}, {name: w, mountPath: /v}]}]"), "mountPath"},
		{deployment, inContainer("env: [{name: A}, {name: A}]"), "env[1].name"},
		{deployment, inContainer("env: [{name: A, value: x, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"), "env[0]"},
		{deployment, inContainer(`env: [{name: A, value: "", valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`), ""},
		{deployment, inContainer("ports: [{containerPort: 70000}]"), "containerPort"},
		{deployment, inContainer("ports: [{containerPort: 80, name: a-name-that-is-too-long}]"), "ports[0].name"},
		{deployment, inContainer("livenessProbe: {httpGet: {port: 80}, tcpSocket: {port: 80}}"), "livenessProbe"},
		{deployment, inContainer("resources: {requests: {cpu: 2}, limits: {cpu: 1500m}}"), "requests.cpu"},
		{deployment, inContainer("resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {cpu: 500m, memory: 1Gi}}"), ""},
		{deployment, inContainer("resources: {requests: {nvidia.com/gpu: 1}}"), "[nvidia.com/gpu]"},
		{deployment, inContainer("resources: {limits: {nvidia.com/gpu: 1}}"), ""},
		{service, "spec: {ports: null}", "spec.ports"},
		{service, "spec: {ports: null, clusterIP: None}", ""},
		{service, "spec: {ports: [{port: 80, name: a}, {port: 81}]}", "ports[1]"},
		{autoscaler, "", ""},
		{autoscaler, "spec: {minReplicas: 3}", "maxReplicas"},
		{"kind: PodDisruptionBudget, apiVersion: policy/v1", "spec: {minAvailable: 1, maxUnavailable: 1}", "spec"},
	} {
		t.Run(fmt.Sprint(i, c.field), func(t *testing.T) {
			o := merged(t, "default", fmt.Sprint("spec-", i), c.base, c.patch)
			agree(t, c.field, Spec(o), server.Apply(t.Context(), o.Content))
		})
	}
}

func testUpdate(t *testing.T, server *testenv.Server) {
	cluster, _ := admission.NewEngine().Cluster(admission.Config{})
	present := func(o *object.Object) map[string]any {
		content, _, _ := cluster.Present(o)
		return content
	}
	const otherSelector = "spec: {selector: {matchLabels: {tier: b}}}"
	const volume = "kind: PersistentVolume, apiVersion: v1, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}"
	const claimTemplate = "spec: {volumeClaimTemplates: [{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}}]}"
	for i, c := range []struct{ base, before, after, field string }{
		{deployment, "", "spec: {replicas: 3}", ""},
		{deployment, "", otherSelector, "spec.selector"},
		{daemonSet, "", otherSelector, "spec.selector"},
		{statefulSet, "", "spec: {serviceName: b}", "spec.serviceName"},
		{statefulSet, "", "spec: {podManagementPolicy: OrderedReady}", ""},
		{statefulSet, "", "spec: {podManagementPolicy: Parallel}", "spec.podManagementPolicy"},
		{statefulSet, fmt.Sprintf(claimTemplate, "1Gi"), fmt.Sprintf(claimTemplate, "1024Mi"), ""},
		{statefulSet, fmt.Sprintf(claimTemplate, "1Gi"), fmt.Sprintf(claimTemplate, "2Gi"), "spec.volumeClaimTemplates"},
		{job, "", inContainer(`image: "a:2"`), "spec.template"},
		{job, "", inContainer("imagePullPolicy: IfNotPresent"), ""},
		{job, "", "spec: {completions: 2}", "spec.completions"},
		{job, "spec: {suspend: true}", "spec: {suspend: true, template: {spec: {nodeSelector: {a: b}}}}", ""},
		{service, "", "spec: {clusterIP: None}", "spec.clusterIP"},
		{service, "spec: {clusterIP: None}", "", ""},
		{service, "spec: {clusterIP: 10.0.0.50}", "spec: {clusterIP: 10.0.0.51}", "spec.clusterIP"},
		{claim, "", "spec: {resources: {requests: {storage: 1Gi}}}", "storage"},
		{claim, "", "spec: {resources: {requests: {storage: 2048Mi}}, volumeMode: Filesystem}", ""},
		{claim, "", "spec: {storageClassName: b}", "spec.storageClassName"},
		{claim, "spec: {storageClassName: null}", "", ""},
		{claim, "", "spec: {accessModes: [ReadWriteMany]}", "spec.accessModes"},
		{binding, "", "roleRef: {name: b}", "roleRef"},
		{binding, "", "roleRef: {apiGroup: rbac.authorization.k8s.io}", ""},
		{secret, "", "type: Opaque, stringData: {a: y1}", ""},
		{secret, "", "type: example.com/token", "type"},
		{secret, "immutable: true", "immutable: true, stringData: {a: y1}", "data"},
		{configMap, "", "immutable: true, data: {a: y1}", ""},
		{configMap, "immutable: true", "immutable: true, data: {a: y1}", "data"},
		{configMap, "immutable: true", "", "immutable"},
		{"kind: StorageClass, apiVersion: storage.k8s.io/v1, provisioner: a", "", "parameters: {a: b}", "parameters"},
		{"kind: StorageClass, apiVersion: storage.k8s.io/v1, provisioner: a", "", "reclaimPolicy: Retain", "reclaimPolicy"},
		{"kind: StorageClass, apiVersion: storage.k8s.io/v1, provisioner: a", "", "reclaimPolicy: Delete, volumeBindingMode: Immediate", ""},
		{"kind: StorageClass, apiVersion: storage.k8s.io/v1, provisioner: a", "", "volumeBindingMode: WaitForFirstConsumer", "volumeBindingMode"},
		{"kind: EndpointSlice, apiVersion: discovery.k8s.io/v1, addressType: IPv4", "", "addressType: IPv6", "addressType"},
		{volume, "spec: {nfs: {server: a, path: /a}}", "spec: {nfs: {server: a, path: /b}}", "nfs"},
		{volume, "spec: {csi: {driver: a, volumeHandle: a}}", "spec: {csi: {driver: a, volumeHandle: b}}", "volumeHandle"},
		{volume, "spec: {nfs: {server: a, path: /a}}", "spec: {nfs: {server: a, path: /a}, volumeMode: Filesystem, capacity: {storage: 2Gi}}", ""},
		{"kind: PriorityClass, apiVersion: scheduling.k8s.io/v1, value: 1", "", "preemptionPolicy: Never", "preemptionPolicy"},
		{"kind: PriorityClass, apiVersion: scheduling.k8s.io/v1, value: 1", "", "value: 2", "value"},
	} {
		t.Run(fmt.Sprint(i, c.field), func(t *testing.T) {
			name := fmt.Sprint("update-", i)
			old, updated := merged(t, "default", name, c.base, c.before), merged(t, "default", name, c.base, c.after)
			require.NoError(t, server.Apply(t.Context(), old.Content))
			agree(t, c.field, Update(old, updated, present), server.Apply(t.Context(), updated.Content))
		})
	}
}

func testPodSecurity(t *testing.T, server *testenv.Server) {
	const hardened = `spec: {volumes: [{name: v}], securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}`
	for i, c := range []struct{ level, patch, field string }{
		{"privileged", "spec: {hostPID: true}", ""},
		{"baseline", "spec: {hostPID: true}", "spec"},
		{"baseline", "", ""},
		{"restricted", "", "spec"},
		{"restricted", hardened, ""},
	} {
		t.Run(fmt.Sprint(i, c.level), func(t *testing.T) {
			name := fmt.Sprint("security-", i)
			namespace := merged(t, "", name, "kind: Namespace, apiVersion: v1, metadata: {labels: {pod-security.kubernetes.io/enforce: "+c.level+"}}")
			require.NoError(t, server.Apply(t.Context(), namespace.Content))
			levels, problems := PodSecurityOf(namespace, "1.34")
			require.Empty(t, problems)
			o := merged(t, name, "a", pod, c.patch)
			agree(t, c.field, levels.Check(o), server.Apply(t.Context(), o.Content))
		})
	}
	misspelt := merged(t, "", "misspelt", "kind: Namespace, apiVersion: v1, metadata: {labels: {pod-security.kubernetes.io/enforce: strict}}")
	_, problems := PodSecurityOf(misspelt, "1.34")
	agree(t, "[pod-security.kubernetes.io/enforce]", problems, server.Apply(t.Context(), misspelt.Content))
}
