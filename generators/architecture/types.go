// Package architecture renders the configuration of openMCP's switch between
// its v1 and v2 architectures, and predicts what the operator makes of a
// ManagedControlPlane under it, so that policies can judge a change beforehand.
package architecture

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Config is a resource of the kind ArchitectureConfig.
type Config struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ConfigSpec `json:"spec"`
}

// ConfigSpec holds the versions, and how they are delivered and protected.
type ConfigSpec struct {
	APIServer    Choice       `json:"apiServer"`
	Landscaper   Choice       `json:"landscaper"`
	Immutability Immutability `json:"immutability"`
	ConfigMap    ConfigMap    `json:"configMap"`
}

// Choice says how one kind of component gets its version.
type Choice struct {
	// Version is "v1" or "v2".
	Version       string `json:"version"`
	AllowOverride bool   `json:"allowOverride"`
}

// Immutability configures the policy that keeps a component's version from changing.
type Immutability struct {
	PolicyName string `json:"policyName"`
	Disabled   bool   `json:"disabled"`
	// Owner is "precast" or "operator".
	Owner string `json:"owner"`
}

// ConfigMap configures the ConfigMap that the operator reads.
type ConfigMap struct {
	Name string `json:"name"`
	// Shape is "upstream" or "flat".
	Shape string `json:"shape"`
	// Cluster is empty for the config's own cluster.
	Cluster string `json:"cluster,omitempty"`
}

// ManagedControlPlane is openMCP's resource of that kind. Its spec is deployed as written, so it stays untyped.
type ManagedControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              map[string]any `json:"spec"`
}
