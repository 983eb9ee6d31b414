package v1alpha1

import (
	"crypto/sha256"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Phase sums up a fleet in one word.
type Phase string

// The phases.
const (
	Initializing Phase = "Initializing"
	Running      Phase = "Running"
	Unhealthy    Phase = "Unhealthy"
	Deleting     Phase = "Deleting"
)

// The types of the conditions that concern the whole fleet.
const (
	ConditionReady          = "Ready"
	ConditionHubInitialized = "HubInitialized"
	ConditionCleanupFailed  = "CleanupFailed"
	ConditionOutOfBand      = "OutOfBandClustersAvailable"
)

// Status is what the agent has seen and done.
type Status struct {
	// The generation of the spec that this status is about.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Initializing, Running, Unhealthy or Deleting.
	Phase Phase `json:"phase,omitempty"`
	// How many of the fleet's clusters are available, as in "2/3".
	Available string `json:"available,omitempty"`
	// The image tag that the hub runs.
	HubVersion string `json:"hubVersion,omitempty"`
	// The conditions of the fleet and of each spoke.
	Conditions []Condition `json:"conditions,omitempty"`
	// The spokes that have joined, including any that are being removed.
	JoinedSpokes []SpokeRecord `json:"joinedSpokes,omitempty"`
	// The spokes whose join has begun.
	PendingSpokes []SpokeRecord `json:"pendingSpokes,omitempty"`
	// The clusters that spec.outOfBand picks.
	OutOfBandClusters []OutOfBandCluster `json:"outOfBandClusters,omitempty"`
}

// Condition is a standard condition that also says which status is the good one.
type Condition struct {
	metav1.Condition `json:",inline"`

	// The status that this condition has when all is well.
	WantStatus metav1.ConditionStatus `json:"wantStatus"`
}

// SpokeRecord holds what the agent needs to resume a join after a restart, and
// to undo it once the spoke has left the spec.
type SpokeRecord struct {
	Name string `json:"name"`
	// How the agent reaches the spoke.
	Kubeconfig *Kubeconfig `json:"kubeconfig,omitempty"`
	// Whether unjoining also removes the operator.
	PurgeKlusterletOperator bool `json:"purgeKlusterletOperator"`
	// Whether the operator's namespace goes with it.
	PurgeNamespace bool `json:"purgeNamespace,omitempty"`
	// The spoke's own removal policy, if it has one.
	RemovalPolicy RemovalPolicy `json:"removalPolicy,omitempty"`
	// Who applies the spoke's install.
	Owner Owner `json:"owner,omitempty"`
	// The Klusterlet's mode.
	Mode string `json:"mode,omitempty"`
	// The Klusterlet's name.
	KlusterletName string `json:"klusterletName,omitempty"`
	// The Klusterlet's UID, which tells the joined cluster from another with its name.
	KlusterletUID types.UID `json:"klusterletUID,omitempty"`
	// The hub's address as the klusterlet has it. Another one means that it has moved to another hub.
	HubServer string `json:"hubServer,omitempty"`
	// The image tag that the Klusterlet asks for.
	Version string `json:"version,omitempty"`
	// A hash of the install that the agent last applied or adopted.
	Install string `json:"install,omitempty"`
	// Set until the agent first changes an install that it found in place.
	Adopted bool `json:"adopted,omitempty"`
	// Whether the hub hears from the spoke.
	Available bool `json:"available,omitempty"`
	// The one token whose certificate requests the agent approves for this spoke.
	Token *Token `json:"token,omitempty"`
	// Present once the removal has begun. From then on it runs to its end.
	Removal *Removal `json:"removal,omitempty"`
}

// Token identifies a bootstrap credential, and cannot be used as one.
type Token struct {
	// The JWT ID of a ServiceAccount token, or the public half of a bootstrap token.
	ID string `json:"id"`
	// The user that the token authenticates as.
	User    string      `json:"user"`
	Expires metav1.Time `json:"expires"`
}

// Removal is how far the removal of a spoke has come.
type Removal struct {
	Started metav1.Time `json:"started"`
	// Whether the ManagedCluster is the agent's to delete.
	DeleteCluster bool `json:"deleteCluster,omitempty"`
	// The ManagedCluster's UID, which tells it from a later one of its name.
	ClusterUID types.UID `json:"clusterUID,omitempty"`
	// Whether the join made the spoke's namespace on the hub.
	DeleteHubNamespace bool `json:"deleteHubNamespace,omitempty"`
	// Whether the spoke's own side is done.
	Uninstalled bool `json:"uninstalled,omitempty"`
}

// OutOfBandCluster is a cluster that was joined by other means.
type OutOfBandCluster struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
}

// JoinedType returns the type of the condition that says whether a spoke has joined.
func JoinedType(spoke string) string {
	return conditionType(spoke, "joined")
}

// HealthyType returns the type of the condition that says whether a joined
// spoke is available and has its wanted install.
func HealthyType(spoke string) string {
	return conditionType(spoke, "healthy")
}

// UnjoinedType returns the type of the condition that says whether a spoke has been removed.
func UnjoinedType(spoke string) string {
	return conditionType(spoke, "unjoined")
}

// conditionType keeps within the 63 characters that Kubernetes allows a type.
// A name that is too long ends in a dot, which no spoke's name has, and a hash.
func conditionType(spoke, state string) string {
	const prefix, maxLength, hashBytes = "spoke-cluster-", 63, 6
	if room := maxLength - len(prefix) - len("-") - len(state); len(spoke) > room {
		sum := sha256.Sum256([]byte(spoke))
		spoke = fmt.Sprintf("%s.%x", spoke[:room-len(".")-2*hashBytes], sum[:hashBytes])
	}
	return prefix + spoke + "-" + state
}
