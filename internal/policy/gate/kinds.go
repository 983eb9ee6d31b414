package gate

import (
	"strings"

	"github.com/precast-run/precast/internal/core/catalog"
)

// renderedKinds returns the custom kinds that precast itself renders, predicts or reads.
func renderedKinds() []catalog.Kind {
	var kinds []catalog.Kind
	for _, row := range []struct {
		group      string
		namespaced bool
		// kinds holds Kind=plural pairs.
		kinds string
	}{
		{"argoproj.io", true, "Application=applications ApplicationSet=applicationsets AppProject=appprojects"},
		{"kustomize.toolkit.fluxcd.io", true, "Kustomization=kustomizations"},
		{"source.toolkit.fluxcd.io", true, "GitRepository=gitrepositories OCIRepository=ocirepositories HelmRepository=helmrepositories"},
		{"helm.toolkit.fluxcd.io", true, "HelmRelease=helmreleases"},
		{"route.openshift.io", true, "Route=routes"},
		{"monitoring.coreos.com", true, "ServiceMonitor=servicemonitors PodMonitor=podmonitors PrometheusRule=prometheusrules"},
		{"precast.run", true, "MultiCluster=multiclusters"},
		{"operator.open-cluster-management.io", false, "ClusterManager=clustermanagers Klusterlet=klusterlets"},
		{"cluster.open-cluster-management.io", false, "ManagedCluster=managedclusters ManagedClusterSet=managedclustersets ClusterClaim=clusterclaims"},
		{"cluster.open-cluster-management.io", true, "ManagedClusterSetBinding=managedclustersetbindings Placement=placements"},
		{"addon.open-cluster-management.io", false, "ClusterManagementAddOn=clustermanagementaddons AddOnTemplate=addontemplates"},
		{"addon.open-cluster-management.io", true, "ManagedClusterAddOn=managedclusteraddons AddOnDeploymentConfig=addondeploymentconfigs"},
		{"work.open-cluster-management.io", true, "ManifestWork=manifestworks"},
		{"core.openmcp.cloud", true, "ManagedControlPlane=managedcontrolplanes APIServer=apiservers Landscaper=landscapers " +
			"CloudOrchestrator=cloudorchestrators Authentication=authentications Authorization=authorizations"},
	} {
		for pair := range strings.FieldsSeq(row.kinds) {
			kind, plural, _ := strings.Cut(pair, "=")
			kinds = append(kinds, catalog.Kind{Group: row.group, Kind: kind, Plural: plural, Namespaced: row.namespaced})
		}
	}
	return kinds
}
