package ocm

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	operatorv1 "open-cluster-management.io/api/operator/v1"

	"github.com/precast-run/precast/internal/core/finding"
)

// AutoApprovalGate makes the hub accept clusters without the agent.
const AutoApprovalGate = "ManagedClusterAutoApproval"

// The names that stand for every gate of a tier.
const (
	alpha = "AllAlpha"
	beta  = "AllBeta"
)

type component int

const (
	registration component = iota
	work
	addOnManager
	placement
)

type gate struct {
	component component
	tier      string
	on        bool
}

// GateSet holds the feature gates of the hub or of a spoke, by name.
type GateSet map[string]gate

// HubGates are the gates of a ClusterManager.
var HubGates = GateSet{
	"ClusterImporter":              {registration, alpha, false},
	"ClusterProfile":               {registration, alpha, false},
	"DefaultClusterSet":            {registration, alpha, true},
	AutoApprovalGate:               {registration, alpha, false},
	"ResourceCleanup":              {registration, beta, true},
	"V1beta1CSRAPICompatibility":   {registration, alpha, false},
	"CleanUpCompletedManifestWork": {work, alpha, false},
	"CloudEventsDrivers":           {work, alpha, false},
	"ManifestWorkReplicaSet":       {work, alpha, false},
	"NilExecutorValidating":        {work, alpha, false},
	"AddonManagement":              {addOnManager, beta, true},
	// clusteradm turns this one on, and leaves it out of the tiers.
	"PlacementDebugServer": {placement, "", true},
}

// SpokeGates are the gates of a Klusterlet.
var SpokeGates = GateSet{
	"AddonManagement":            {registration, beta, true},
	"ClusterClaim":               {registration, beta, true},
	"ClusterProperty":            {registration, alpha, false},
	"MultipleHubs":               {registration, alpha, false},
	"V1beta1CSRAPICompatibility": {registration, alpha, false},
	"ExecutorValidatingCaches":   {work, alpha, false},
	"RawFeedbackJsonString":      {work, alpha, false},
}

// Names returns the sorted names that Parse accepts.
func (s GateSet) Names() []string {
	return append(slices.Sorted(maps.Keys(s)), alpha, beta)
}

// Parse reads comma-separated Name=bool pairs, and returns whether each gate
// of the set is on. A gate's own pair wins over its tier's.
func (s GateSet) Parse(text string) (map[string]bool, error) {
	given := map[string]bool{}
	var errs []error
	for pair := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		switch earlier, repeated := given[name]; {
		case !slices.Contains(s.Names(), name):
			errs = append(errs, s.unknown(name))
		case err != nil:
			errs = append(errs, fmt.Errorf("the feature gate %s must be followed by =true or =false", name))
		case repeated && earlier != on:
			errs = append(errs, fmt.Errorf("the feature gate %s is set both to true and to false", name))
		default:
			given[name] = on
		}
	}

	effective := make(map[string]bool, len(s))
	for name, gate := range s {
		effective[name] = gate.on
		for _, key := range []string{gate.tier, name} {
			if on, set := given[key]; set {
				effective[name] = on
			}
		}
	}
	return effective, errors.Join(errs...)
}

func (s GateSet) unknown(name string) error {
	if closest, ok := finding.Closest(name, s.Names()); ok {
		return fmt.Errorf("there is no feature gate %q here, but there is %s", name, closest)
	}
	return fmt.Errorf("there is no feature gate %q here", name)
}

// list returns a component's gates that are on, or off against their default.
func (s GateSet) list(effective map[string]bool, of component) []operatorv1.FeatureGate {
	var gates []operatorv1.FeatureGate
	for _, name := range slices.Sorted(maps.Keys(s)) {
		switch gate := s[name]; {
		case gate.component != of:
		case effective[name]:
			gates = append(gates, operatorv1.FeatureGate{Feature: name, Mode: operatorv1.FeatureGateModeTypeEnable})
		case gate.on:
			gates = append(gates, operatorv1.FeatureGate{Feature: name, Mode: operatorv1.FeatureGateModeTypeDisable})
		}
	}
	return gates
}
