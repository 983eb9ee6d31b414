package main

// project is a Go module that publishes the types of some kinds.
type project struct {
	// name is what messages call it, before its version.
	name string
	// module is path@version.
	module string
	// packages are folders of the module, with spaces between them.
	packages string
	// needs holds the modules of its fields' types, as path@version, that no other row has.
	needs string
	// omit names the types that nobody applies, or that precast checks in another way.
	omit string
	// open names the fields, each as parent.field, of which the project's own CRDs ask less than their types,
	// in this release or in another that clusters run.
	open string
}

// projects lists what precast has schemas for. To add one, add a row here and to docs/reference/schemas.md.
var projects = []project{
	{
		name: "Flux's source-controller", module: "github.com/fluxcd/source-controller/api@v1.10.3", packages: "v1",
		needs: "github.com/fluxcd/pkg/apis/acl@v0.12.0 github.com/fluxcd/pkg/apis/kustomize@v1.23.0 " +
			"github.com/fluxcd/pkg/apis/meta@v1.38.0",
	},
	{name: "Flux's kustomize-controller", module: "github.com/fluxcd/kustomize-controller/api@v1.10.3", packages: "v1"},
	{name: "Flux's helm-controller", module: "github.com/fluxcd/helm-controller/api@v1.7.3", packages: "v2"},
	{
		name: "Flux's notification-controller", module: "github.com/fluxcd/notification-controller/api@v1.10.2",
		packages: "v1 v1beta3",
	},
	{
		name: "Flux's image-reflector-controller", module: "github.com/fluxcd/image-reflector-controller/api@v1.3.0",
		packages: "v1",
	},
	{
		name: "Flux's image-automation-controller", module: "github.com/fluxcd/image-automation-controller/api@v1.3.0",
		packages: "v1",
	},
	{name: "Flux's source-watcher", module: "github.com/fluxcd/source-watcher/api/v2@v2.3.1", packages: "v1beta1"},
	{name: "Argo CD", module: "github.com/argoproj/argo-cd/v3@v3.6.7", packages: "pkg/apis/application/v1alpha1"},
	{
		name: "Argo Rollouts", module: "github.com/argoproj/argo-rollouts@v1.11.0",
		packages: "pkg/apis/rollouts/v1alpha1",
		open:     "resources.limits resources.requests spec.volumes",
	},
	{name: "cert-manager", module: "github.com/cert-manager/cert-manager@v1.21.3", packages: "pkg/apis/certmanager/v1"},
	{
		name:     "the Prometheus operator",
		module:   "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring@v0.95.2",
		packages: "v1 v1alpha1 v1beta1",
		open:     "hetznerSDConfigs.role openstackSDConfigs.availability",
	},
	{
		name: "Gateway API", module: "sigs.k8s.io/gateway-api@v1.6.3",
		packages: "apis/v1 apis/v1beta1 apis/v1alpha2 apis/v1alpha3",
	},
	{
		name: "External Secrets", module: "github.com/external-secrets/external-secrets@v0.16.2",
		packages: "apis/externalsecrets/v1 apis/externalsecrets/v1beta1 apis/externalsecrets/v1alpha1 " +
			"apis/generators/v1alpha1",
		open: "webhook.result",
	},
	{
		name: "the OLM API", module: "github.com/operator-framework/api@v0.47.1",
		packages: "pkg/operators/v1 pkg/operators/v1alpha1", open: "spec.hostAliases spec.overrides",
	},
	{
		name: "the OpenShift API", module: "github.com/openshift/api@v0.0.0-20260318185450-1f2fa3f09f4e",
		packages: "config/v1 console/v1 imageregistry/v1 machine/v1 machine/v1beta1 machineconfiguration/v1 " +
			"operator/v1 operator/v1alpha1",
		omit: "ConsoleCLIDownload ConsoleLink ConsoleNotification ControllerConfig MyOperatorResource TestReporting " +
			"ClusterAPI ClusterVersionOperator EtcdBackup ServiceCatalogAPIServer ServiceCatalogControllerManager",
		open: "spec.managementState",
	},
	{
		name: "the Open Cluster Management API", module: "open-cluster-management.io/api@v1.3.0",
		packages: "addon/v1alpha1 addon/v1beta1 cluster/v1 cluster/v1alpha1 cluster/v1beta1 cluster/v1beta2 " +
			"operator/v1 work/v1 work/v1alpha1",
		omit: "AppliedManifestWork",
	},
	{
		name: "the openMCP operator", module: "github.com/openmcp-project/openmcp-operator/api@v1.3.0",
		packages: "core/v2alpha1",
	},
}

// kubernetes holds the modules of Kubernetes' types, besides k8s.io/api.
var kubernetes = []string{"k8s.io/apimachinery@v0.37.2", "k8s.io/apiextensions-apiserver@v0.37.2"}
