// Package v1alpha1 holds the MultiCluster resource, which is both an input of
// a render and what the agent reconciles. schemas/multicluster.cue describes
// each field of its spec, and holds the defaults.
//
// +kubebuilder:object:generate=true
// +groupName=precast.run
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is the resource's kind.
const Kind = "MultiCluster"

// GroupVersion is the resource's API group and version.
var GroupVersion = schema.GroupVersion{Group: "precast.run", Version: "v1alpha1"}

// Annotations of a MultiCluster.
const (
	// ForceRemovalAnnotation lists, separated by commas, the spokes to remove
	// even though something blocks that. A "*" stands for all.
	ForceRemovalAnnotation = "precast.run/force-removal"
	// HubRevisionAnnotation is equal on a MultiCluster and a ClusterManager that
	// were rendered together, which tells the agent that the hub has caught up.
	HubRevisionAnnotation = "precast.run/hub-revision"
)

// MultiCluster is an Open Cluster Management hub and the spokes that join it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.available`
// +kubebuilder:printcolumn:name=Hub,type=string,JSONPath=`.status.hubVersion`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type MultiCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

// MultiClusterList is a list of MultiClusters.
//
// +kubebuilder:object:root=true
type MultiClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MultiCluster `json:"items"`
}

// AddToScheme registers the resource's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &MultiCluster{}, &MultiClusterList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
