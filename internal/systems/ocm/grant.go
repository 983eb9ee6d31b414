package ocm

import "github.com/precast-run/precast/generators/multicluster/v1alpha1"

// Grant names a role of the agent and its binding. A render protects them from
// pruning, so that they outlast the commit that calls for a removal.
type Grant struct {
	// Namespace is empty for a ClusterRole.
	Namespace, Name string
}

// Role names the grant's Role or ClusterRole.
func (g Grant) Role() Ref {
	if g.Namespace == "" {
		return Ref{rbacVersion, "ClusterRole", "", g.Name}
	}
	return Ref{rbacVersion, "Role", g.Namespace, g.Name}
}

// Binding names the grant's RoleBinding or ClusterRoleBinding.
func (g Grant) Binding() Ref {
	binding := g.Role()
	binding.Kind += "Binding"
	return binding
}

// FeatureGrant lets the agent follow MultiClusters. All fleets of a cluster share it.
func FeatureGrant() Grant {
	return Grant{Name: ByAgent + ":" + Feature}
}

// FleetGrant holds the access that one fleet takes. Roles of the same name hold the namespaced part.
func FleetGrant(fleet *v1alpha1.MultiCluster) Grant {
	return Grant{Name: ByAgent + ":fleet:" + fleet.Namespace + ":" + fleet.Name}
}

// UnjoinGrant lets the agent reach a spoke that has left the spec, and so the fleet's own grant.
func UnjoinGrant(spoke string, kubeconfig *v1alpha1.Kubeconfig) Grant {
	grant := Grant{Name: ByAgent + ":unjoin:" + spoke}
	if secret := kubeconfig.SecretReference; secret != nil {
		grant.Namespace = secret.Namespace
	}
	return grant
}
