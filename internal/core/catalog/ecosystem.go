package catalog

import (
	"slices"
	"strings"
)

// Ecosystem returns the kinds of other products that GitOps repositories often hold.
func Ecosystem() []Kind {
	return slices.Concat(
		Namespaced("argoproj.io", "Application=applications ApplicationSet=applicationsets AppProject=appprojects"),
		Namespaced("kustomize.toolkit.fluxcd.io", "Kustomization=kustomizations"),
		Namespaced("source.toolkit.fluxcd.io", "GitRepository=gitrepositories OCIRepository=ocirepositories HelmRepository=helmrepositories"),
		Namespaced("helm.toolkit.fluxcd.io", "HelmRelease=helmreleases"),
		Namespaced("route.openshift.io", "Route=routes"),
		Namespaced("apps.openshift.io", "DeploymentConfig=deploymentconfigs"),
		Namespaced("build.openshift.io", "BuildConfig=buildconfigs"),
		ClusterScoped("console.openshift.io", "ConsoleCLIDownload=consoleclidownloads ConsoleLink=consolelinks ConsoleNotification=consolenotifications"),
		Namespaced("image.openshift.io", "ImageStream=imagestreams ImageStreamTag=imagestreamtags"),
		ClusterScoped("oauth.openshift.io", "OAuthClient=oauthclients"),
		ClusterScoped("project.openshift.io", "Project=projects ProjectRequest=projectrequests"),
		ClusterScoped("quota.openshift.io", "ClusterResourceQuota=clusterresourcequotas"),
		ClusterScoped("security.openshift.io", "SecurityContextConstraints=securitycontextconstraints"),
		Namespaced("template.openshift.io", "Template=templates"),
		ClusterScoped("user.openshift.io", "Group=groups User=users"),
		Namespaced("monitoring.coreos.com", "ServiceMonitor=servicemonitors PodMonitor=podmonitors PrometheusRule=prometheusrules"),
	)
}

// Namespaced returns a group's assumed kinds, from Kind=plural pairs with spaces between them.
func Namespaced(group, pairs string) []Kind {
	kinds := ClusterScoped(group, pairs)
	for i := range kinds {
		kinds[i].Namespaced = true
	}
	return kinds
}

// ClusterScoped is [Namespaced] for kinds that have no namespace.
func ClusterScoped(group, pairs string) []Kind {
	var kinds []Kind
	for pair := range strings.FieldsSeq(pairs) {
		kind, plural, _ := strings.Cut(pair, "=")
		kinds = append(kinds, Kind{Group: group, Kind: kind, Plural: plural, Assumed: true})
	}
	return kinds
}
