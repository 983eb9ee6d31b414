package multicluster

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/generators/multicluster/v1alpha1"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/systems/ocm"
)

const (
	controlPlanePath  = hubPath + ".singleton"
	controlPlaneChart = "multicluster-controlplane"
)

// addControlPlane hands the chart to the delivery tool. The chart makes keys
// while it renders, so its output can never be in Git.
func (g *generator) addControlPlane() {
	plane := g.spec.Hub.Singleton
	if plane == nil {
		return
	}
	values := g.chartValues(cmp.Or(plane.Helm, &v1alpha1.Helm{}))
	g.checkChartValues(values)
	plane.Helm, plane.InstalledBy = nil, string(g.ctx.Delivery)
	if g.spec.Hub.Kubeconfig.InCluster {
		// The hub is not the cluster that runs it. It publishes its own kubeconfig.
		g.spec.Hub.Kubeconfig = &v1alpha1.Kubeconfig{SecretReference: &v1alpha1.SecretReference{
			Name: controlPlaneChart + "-kubeconfig", Namespace: plane.Name, KubeconfigKey: ocm.KubeconfigKey,
		}}
	}

	g.addProtected(generators.Object{Traces: from(controlPlanePath), Shared: true}, ocm.NewNamespace(plane.Name))
	for _, ref := range ocm.ControlPlaneRefs(plane) {
		installer := ref.Object()
		switch ref.Kind {
		case "Application":
			// Without the finalizer, deleting an Application leaves what it installed.
			installer.SetFinalizers([]string{"resources-finalizer.argocd.argoproj.io"})
			installer.Object["spec"] = application(plane, values)
		case "HelmRelease":
			installer.Object["spec"] = helmRelease(plane, values)
		default:
			installer.Object["spec"] = map[string]any{"interval": "1h", "url": plane.ChartRepository}
		}
		g.addProtected(generators.Object{Traces: from(controlPlanePath)}, installer)
	}
}

func (g *generator) chartValues(helm *v1alpha1.Helm) map[string]any {
	if len(helm.Set)+len(helm.SetJSON)+len(helm.SetLiteral)+len(helm.SetString) > 0 {
		g.Error("multicluster/helm-values", controlPlanePath+".helm", "the set options have not been merged", "Merge them into helm.values.")
	}
	var values map[string]any
	data, err := yaml.YAMLToJSON([]byte(helm.Values))
	if err == nil {
		err = json.Unmarshal(data, &values)
	}
	if err != nil {
		g.Error("multicluster/helm-values", controlPlanePath+".helm.values", "the values cannot be read: "+err.Error(), "Write a YAML map.")
	}
	if values == nil {
		return map[string]any{}
	}
	return values
}

func (g *generator) checkChartValues(values map[string]any) {
	const path = controlPlanePath + ".helm"
	for _, key := range [][]string{{"apiserver", "cakey"}, {"etcd", "certkey"}} {
		if object.Text(values, key...) != "" {
			g.Warn("multicluster/helm-values", path, fmt.Sprintf("the value %s.%s is a private key, and goes into the output", key[0], key[1]),
				"Remove it, and have the delivery tool read it from a Secret, with a patch in precast.yaml.")
		}
	}
	exposures := 0
	for _, way := range []string{"route", "loadbalancer", "nodeport"} {
		if object.Get(values, way, "enabled") == true {
			exposures++
		}
	}
	if exposures > 1 {
		g.Error("multicluster/helm-values", path, "the chart refuses more than one of route.enabled, loadbalancer.enabled and nodeport.enabled",
			"Enable one of them.")
	}
}

func helmRelease(plane *v1alpha1.ControlPlane, values map[string]any) map[string]any {
	return map[string]any{
		"interval": "1h", "releaseName": plane.Name, "values": values,
		"chart": map[string]any{"spec": map[string]any{
			"chart": controlPlaneChart, "version": plane.ChartVersion,
			"sourceRef": map[string]any{"kind": "HelmRepository", "name": plane.Name},
		}},
	}
}

func application(plane *v1alpha1.ControlPlane, values map[string]any) map[string]any {
	return map[string]any{
		"project":     "default",
		"destination": map[string]any{"server": "https://kubernetes.default.svc", "namespace": plane.Name},
		"source": map[string]any{
			"repoURL": plane.ChartRepository, "chart": controlPlaneChart, "targetRevision": plane.ChartVersion,
			"helm": map[string]any{"releaseName": plane.Name, "valuesObject": values},
		},
		// Argo CD renders the chart anew for each comparison, and would replace the keys each time.
		"ignoreDifferences": []any{map[string]any{
			"group": "", "kind": "Secret", "name": "controlplane-config", "jqPathExpressions": generatedKeys(values),
		}},
		"syncPolicy": map[string]any{
			"automated":   map[string]any{"prune": true, "selfHeal": true},
			"syncOptions": []any{"RespectIgnoreDifferences=true"},
		},
	}
}

// generatedKeys selects the keys that the chart makes, so that changes to the rest of its Secret still sync.
func generatedKeys(values map[string]any) []any {
	names := []string{"proxy-client", "requestheader-client-ca"}
	if object.Get(values, "apiserver", "generateCA") == true {
		names = append(names, "apiserver_ca")
	}
	var paths []any
	for _, name := range names {
		paths = append(paths, fmt.Sprintf(`(.data, .stringData) | .["%[1]s.crt"], .["%[1]s.key"]`, name))
	}
	return paths
}
