package ledger

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-run/precast/generators/multicluster/v1alpha1"
	"github.com/precast-run/precast/internal/agent/fleet/cause"
	"github.com/precast-run/precast/internal/ocm"
)

// maxMessage keeps a fleet in which every spoke fails within the size of one object.
const maxMessage = 768

// Wanted returns a spoke of the spec, or nil. A fleet that is being deleted wants none.
func Wanted(fleet *v1alpha1.MultiCluster, name string) *v1alpha1.Spoke {
	i := slices.IndexFunc(fleet.Spec.Spokes, func(s v1alpha1.Spoke) bool { return s.Name == name })
	if i < 0 || fleet.DeletionTimestamp != nil {
		return nil
	}
	return &fleet.Spec.Spokes[i]
}

// Names returns, sorted, every spoke that the fleet lists or has a record of.
func Names(fleet *v1alpha1.MultiCluster) []string {
	var names []string
	for i := range fleet.Spec.Spokes {
		names = append(names, fleet.Spec.Spokes[i].Name)
	}
	for _, record := range Records(&fleet.Status) {
		names = append(names, record.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Records returns the records of all spokes, joined or not. They must not be changed.
func Records(status *v1alpha1.Status) []*v1alpha1.SpokeRecord {
	var all []*v1alpha1.SpokeRecord
	for _, records := range [][]v1alpha1.SpokeRecord{status.JoinedSpokes, status.PendingSpokes} {
		for i := range records {
			all = append(all, &records[i])
		}
	}
	return all
}

// Record returns a copy of a spoke's record, or nil, and whether it has joined.
func Record(status *v1alpha1.Status, name string) (record *v1alpha1.SpokeRecord, joined bool) {
	if i := slices.IndexFunc(status.JoinedSpokes, named(name)); i >= 0 {
		return status.JoinedSpokes[i].DeepCopy(), true
	}
	if i := slices.IndexFunc(status.PendingSpokes, named(name)); i >= 0 {
		return status.PendingSpokes[i].DeepCopy(), false
	}
	return nil, false
}

// SetRecord stores a copy of a record.
func SetRecord(status *v1alpha1.Status, record *v1alpha1.SpokeRecord, joined bool) {
	DropRecord(status, record.Name)
	list := &status.PendingSpokes
	if joined {
		list = &status.JoinedSpokes
	}
	i, _ := slices.BinarySearchFunc(*list, record.Name, func(r v1alpha1.SpokeRecord, name string) int { return cmp.Compare(r.Name, name) })
	*list = slices.Insert(*list, i, *record.DeepCopy())
}

// DropRecord forgets a spoke.
func DropRecord(status *v1alpha1.Status, name string) {
	status.JoinedSpokes = slices.DeleteFunc(status.JoinedSpokes, named(name))
	status.PendingSpokes = slices.DeleteFunc(status.PendingSpokes, named(name))
}

func named(name string) func(v1alpha1.SpokeRecord) bool {
	return func(r v1alpha1.SpokeRecord) bool { return r.Name == name }
}

// Remember copies into a record what its removal will need from the spec. The
// Klusterlet's name and mode stay as they are once it has been seen.
func Remember(record *v1alpha1.SpokeRecord, spoke *v1alpha1.Spoke) {
	record.Name, record.Kubeconfig, record.RemovalPolicy = spoke.Name, spoke.Kubeconfig.DeepCopy(), spoke.RemovalPolicy
	record.PurgeKlusterletOperator, record.PurgeNamespace = ocm.Enabled(spoke.Klusterlet.PurgeOperator), ocm.Enabled(spoke.CreateNamespace)
	// Only a resource that was not rendered lacks an owner.
	record.Owner = cmp.Or(spoke.Owner, v1alpha1.OwnerAgent)
	if spoke.Owner == "" && spoke.Kubeconfig == nil {
		record.Owner = v1alpha1.OwnerUser
	}
	if record.KlusterletUID == "" {
		record.Mode, record.KlusterletName = string(ocm.Mode(spoke)), ocm.KlusterletName(spoke)
	}
}

// Met returns a condition that should be true, and is.
func Met(conditionType, reason, message string) v1alpha1.Condition {
	return condition(conditionType, metav1.ConditionTrue, metav1.ConditionTrue, reason, message)
}

// Unmet returns a condition that should be true, and is not.
func Unmet(conditionType string, why error) v1alpha1.Condition {
	return condition(conditionType, metav1.ConditionFalse, metav1.ConditionTrue, string(cause.Of(why)), why.Error())
}

// Cleanup returns the condition CleanupFailed, which should be false. Why is nil when nothing is being removed.
func Cleanup(why error) v1alpha1.Condition {
	if why == nil {
		return condition(v1alpha1.ConditionCleanupFailed, metav1.ConditionFalse, metav1.ConditionFalse, "NotDeleting", "The fleet is not being deleted.")
	}
	status := metav1.ConditionTrue
	if cause.Of(why).Passing() {
		status = metav1.ConditionFalse
	}
	return condition(v1alpha1.ConditionCleanupFailed, status, metav1.ConditionFalse, string(cause.Of(why)), why.Error())
}

func condition(conditionType string, status, want metav1.ConditionStatus, reason, message string) v1alpha1.Condition {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "..."
	}
	return v1alpha1.Condition{
		Condition:  metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: strings.ToValidUTF8(message, "")},
		WantStatus: want,
	}
}

// Condition returns the condition of a type, or nil.
func Condition(status *v1alpha1.Status, conditionType string) *v1alpha1.Condition {
	if i := slices.IndexFunc(status.Conditions, func(c v1alpha1.Condition) bool { return c.Type == conditionType }); i >= 0 {
		return &status.Conditions[i]
	}
	return nil
}

// Holds reports whether the status already has a condition for a generation.
func Holds(status *v1alpha1.Status, c v1alpha1.Condition, generation int64) bool {
	stored := Condition(status, c.Type)
	if stored == nil {
		return false
	}
	c.ObservedGeneration, c.LastTransitionTime = generation, stored.LastTransitionTime
	return c == *stored
}

// SetCondition stores a condition that was found for a generation of the spec.
func SetCondition(status *v1alpha1.Status, c v1alpha1.Condition, generation int64) {
	c.ObservedGeneration, c.LastTransitionTime = generation, metav1.Now().Rfc3339Copy()
	stored := Condition(status, c.Type)
	if stored == nil {
		status.Conditions = append(status.Conditions, c)
		return
	}
	if stored.Status == c.Status {
		c.LastTransitionTime = stored.LastTransitionTime
	}
	*stored = c
}

// DropCondition removes the condition of a type.
func DropCondition(status *v1alpha1.Status, conditionType string) {
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c v1alpha1.Condition) bool { return c.Type == conditionType })
}

// Faulty reports whether a condition is unmet for a reason that will not pass by itself.
func Faulty(c *v1alpha1.Condition) bool {
	return c != nil && c.Status != c.WantStatus && !cause.Reason(c.Reason).Passing()
}
