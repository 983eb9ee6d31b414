package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/snapshot"
)

// crowdedApp has ten objects. They take a node port, are of kinds with built-in schemas, and share a label, an
// account and a Gateway with all other apps. They have two near misses and a selector that matches nothing.
const crowdedApp = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME, namespace: ai}, spec: {template: {
  metadata: {labels: {app: NAME, team: ai}},
  spec: {containers: [{name: a, image: "a:1", ports: [{name: http, containerPort: 80}],
    env: [{name: URL, value: "http://NAME.ai.svc"}], envFrom: [{configMapRef: {name: NAME-setings}}]}]}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME-settings, namespace: ai}}
---
{apiVersion: v1, kind: Service, metadata: {name: NAME, namespace: ai, labels: {app: NAME}},
  spec: {type: NodePort, selector: {app: NAME, team: ai}, ports: [{name: http, port: 80, nodePort: NUMBER}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: NAME-old, namespace: ai}, spec: {selector: {app: gone, team: ai}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: NAME, namespace: ai},
  spec: {selector: {matchLabels: {team: ai}}}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: NAME, namespace: ai},
  spec: {podSelector: {matchLabels: {app: NAME, taem: ai}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: NAME, namespace: ai},
  roleRef: {kind: ClusterRole, name: "system:openshift:scc:anyuid"}, subjects: [{kind: ServiceAccount, name: default}]}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: NAME, namespace: ai},
  spec: {parentRefs: [{name: public, namespace: edge}], rules: [{backendRefs: [{name: NAME, port: 80}]}]}}
---
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: NAME, namespace: ai},
  spec: {selector: {matchLabels: {app: NAME}}, endpoints: [{port: http}]}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: NAME, namespace: ai},
  spec: {secretName: NAME, issuerRef: {group: example.com, name: ca}}}
`

const publicGateway = `
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: public, namespace: edge}, spec: {
  gatewayClassName: a, listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}}`

func crowdedNamespace(b *testing.B, apps int) []*object.Object {
	objects := objectsOf(b, "gateway.yaml", publicGateway)
	for i := range apps {
		name := fmt.Sprint("app", i)
		text := strings.NewReplacer("NAME", name, "NUMBER", fmt.Sprint(30000+i)).Replace(crowdedApp)
		objects = append(objects, objectsOf(b, name+".yaml", text)...)
	}
	for _, o := range objects {
		o.Digest()
	}
	return objects
}

// BenchmarkOneNamespace shows the time for each object, which should not grow with their number.
func BenchmarkOneNamespace(b *testing.B) {
	for _, size := range []int{5_000, 50_000} {
		apps := size / 10
		cluster := &snapshot.Snapshot{
			Cluster: generators.Cluster{Platform: generators.OpenShift}, Objects: crowdedNamespace(b, apps),
		}
		for _, row := range []struct {
			name     string
			check    Check
			findings int
		}{{"wiring", checkWiring, 3 * apps}, {"schemas", checkSchemas, 0}, {"conflicts", checkConflicts, 0}} {
			b.Run(fmt.Sprint(row.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					c, _ := newChecker(b, Config{}, nil)
					change := c.newChange(b.Context(), cluster, cluster, cluster.Objects)
					b.StartTimer()
					require.Len(b, row.check(b.Context(), change), row.findings)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/object")
			})
		}
	}
}
