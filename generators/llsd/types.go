package llsd

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The input's identity.
const (
	Group      = "llamastack.io"
	APIVersion = Group + "/v1alpha1"
	Kind       = "LlamaStackDistribution"
)

// LlamaStackDistribution is a Llama Stack server. Its CUE schema documents
// each field and gives the defaults.
type LlamaStackDistribution struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
}

// Spec is the server that is wanted.
type Spec struct {
	Replicas int32    `json:"replicas"`
	Network  *Network `json:"network,omitempty"`
	Server   Server   `json:"server"`
}

// Network says who may reach the server.
type Network struct {
	ExposeRoute bool        `json:"exposeRoute"`
	AllowedFrom AllowedFrom `json:"allowedFrom,omitzero"`
}

// AllowedFrom picks the namespaces that may connect.
type AllowedFrom struct {
	Namespaces []string `json:"namespaces,omitempty"`
	Labels     []string `json:"labels,omitempty"`
}

// Server is the server's image, container and storage.
type Server struct {
	Distribution              Distribution                      `json:"distribution"`
	ContainerSpec             ContainerSpec                     `json:"containerSpec"`
	Workers                   *int32                            `json:"workers,omitempty"`
	PodOverrides              PodOverrides                      `json:"podOverrides,omitzero"`
	PodDisruptionBudget       *PodDisruptionBudget              `json:"podDisruptionBudget,omitempty"`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
	Autoscaling               *Autoscaling                      `json:"autoscaling,omitempty"`
	Storage                   *Storage                          `json:"storage,omitempty"`
	UserConfig                UserConfig                        `json:"userConfig,omitzero"`
	ExternalProviders         ExternalProviders                 `json:"externalProviders,omitzero"`
	TLSConfig                 TLSConfig                         `json:"tlsConfig,omitzero"`
}

// Distribution is the server's image, by name or by reference.
type Distribution struct {
	Name  string `json:"name,omitempty"`
	Image string `json:"image,omitempty"`
}

// ContainerSpec is the server's container.
type ContainerSpec struct {
	Name      string                      `json:"name"`
	Port      int32                       `json:"port"`
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
	Env       []corev1.EnvVar             `json:"env,omitempty"`
	Command   []string                    `json:"command,omitempty"`
	Args      []string                    `json:"args,omitempty"`
}

// PodOverrides are additions to the pod.
type PodOverrides struct {
	ServiceAccountName            string               `json:"serviceAccountName,omitempty"`
	TerminationGracePeriodSeconds *int64               `json:"terminationGracePeriodSeconds,omitempty"`
	Volumes                       []corev1.Volume      `json:"volumes,omitempty"`
	VolumeMounts                  []corev1.VolumeMount `json:"volumeMounts,omitempty"`
}

// PodDisruptionBudget limits voluntary evictions.
type PodDisruptionBudget struct {
	MinAvailable   *intstr.IntOrString `json:"minAvailable,omitempty"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// Autoscaling scales the server on its use of CPU and memory.
type Autoscaling struct {
	MaxReplicas                       int32  `json:"maxReplicas"`
	MinReplicas                       int32  `json:"minReplicas,omitempty"`
	TargetCPUUtilizationPercentage    *int32 `json:"targetCPUUtilizationPercentage,omitempty"`
	TargetMemoryUtilizationPercentage *int32 `json:"targetMemoryUtilizationPercentage,omitempty"`
}

// Storage is the volume for the server's state.
type Storage struct {
	Size      resource.Quantity `json:"size"`
	MountPath string            `json:"mountPath"`
}

// UserConfig names the ConfigMap that holds the server's config.
type UserConfig struct {
	ConfigMapName      string `json:"configMapName"`
	ConfigMapNamespace string `json:"configMapNamespace,omitempty"`
}

// TLSConfig holds the trust settings for outgoing connections.
type TLSConfig struct {
	CABundle *CABundle `json:"caBundle,omitempty"`
}

// CABundle names the certificates that the server trusts.
type CABundle struct {
	ConfigMapName      string   `json:"configMapName"`
	ConfigMapNamespace string   `json:"configMapNamespace,omitempty"`
	ConfigMapKeys      []string `json:"configMapKeys"`
}
