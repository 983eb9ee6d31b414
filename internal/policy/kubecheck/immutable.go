package kubecheck

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/problem"
)

// RuleImmutable is the rule of a change that only a delete and a create can make.
const RuleImmutable = catalog.RuleImmutable

// frozen is a field that an update may not change.
type frozen struct {
	path string
	// applies is nil for a field that never changes.
	applies func(change) bool
}

// change is an update, and the field's values on both sides of it.
type change struct {
	old, updated map[string]any
	from, to     any
}

func always(paths ...string) (fields []frozen) {
	return when(nil, paths...)
}

func when(applies func(change) bool, paths ...string) (fields []frozen) {
	for _, path := range paths {
		fields = append(fields, frozen{path: path, applies: applies})
	}
	return fields
}

// onceSet is for a field that may be added. If the cluster fills it in, the value there is not known.
func onceSet(c change) bool { return c.from != nil }

func markedImmutable(c change) bool { return c.old["immutable"] == true }

func notIndexed(c change) bool { return object.Text(c.old, "spec", "completionMode") != "Indexed" }

// A suspended Job may change parts of its template, and which parts depends on the server's version.
func notSuspended(c change) bool { return object.Get(c.old, "spec", "suspend") != true }

// A Service keeps its address when the field is left out, and has been given one unless it was headless.
func addressMoves(c change) bool {
	external := object.Text(c.old, "spec", "type") == "ExternalName" || object.Text(c.updated, "spec", "type") == "ExternalName"
	return !external && c.to != nil && (c.from != nil || c.to == "None")
}

var frozenFields = map[string][]frozen{
	"apps/Deployment":  always("spec.selector"),
	"apps/ReplicaSet":  always("spec.selector"),
	"apps/DaemonSet":   always("spec.selector"),
	"apps/StatefulSet": always("spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"),
	"batch/Job": slices.Concat(when(notSuspended, "spec.template"), when(notIndexed, "spec.completions"),
		always("spec.selector", "spec.completionMode", "spec.podFailurePolicy", "spec.successPolicy", "spec.backoffLimitPerIndex", "spec.managedBy")),
	"/Service":   when(addressMoves, "spec.clusterIP"),
	"/ConfigMap": when(markedImmutable, "data", "binaryData", "immutable"),
	"/Secret":    slices.Concat(always("type"), when(markedImmutable, "data", "immutable")),
	"/PersistentVolumeClaim": slices.Concat(when(onceSet, "spec.storageClassName", "spec.volumeName"),
		always("spec.accessModes", "spec.volumeMode", "spec.selector", "spec.dataSource", "spec.dataSourceRef")),
	"/PersistentVolume": always("spec.volumeMode", "spec.nfs", "spec.hostPath", "spec.local", "spec.iscsi", "spec.fc",
		"spec.csi.driver", "spec.csi.volumeHandle", "spec.csi.volumeAttributes", "spec.csi.fsType"),
	"rbac.authorization.k8s.io/RoleBinding":         always("roleRef"),
	"rbac.authorization.k8s.io/ClusterRoleBinding":  always("roleRef"),
	"storage.k8s.io/StorageClass":                   always("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"),
	"scheduling.k8s.io/PriorityClass":               always("value", "preemptionPolicy"),
	"discovery.k8s.io/EndpointSlice":                always("addressType"),
	"networking.k8s.io/IngressClass":                always("spec.controller"),
	"node.k8s.io/RuntimeClass":                      always("handler"),
	"apiextensions.k8s.io/CustomResourceDefinition": always("spec.scope"),
}

// Update returns the changes that a server would refuse. Present gives an
// object as the server stores it, or nil; it is costly, so it is called only
// when a field that matters differs as written.
func Update(old, updated *object.Object, present func(*object.Object) map[string]any) problem.List {
	problems := shrunkClaim(old, updated)
	var c change
	if updated.Kind == "Service" {
		// The address that a server gave the Service is not known, so only those that were written can be compared.
		c.old, c.updated = old.Content, updated.Content
	}
	for _, field := range frozenFields[updated.Group+"/"+updated.Kind] {
		keys := strings.Split(field.path, ".")
		// A Secret's stringData becomes its data.
		if updated.Kind != "Secret" && reflect.DeepEqual(object.Get(old.Content, keys...), object.Get(updated.Content, keys...)) {
			continue
		}
		if c.old == nil {
			if c.old, c.updated = present(old), present(updated); c.old == nil || c.updated == nil {
				break
			}
		}
		c.from, c.to = object.Get(c.old, keys...), object.Get(c.updated, keys...)
		if !reflect.DeepEqual(c.from, c.to) && (field.applies == nil || field.applies(c)) {
			problems = append(problems, problem.Problem{
				Rule: RuleImmutable, Path: field.path, Message: field.path + " cannot change once the object exists" + describe(field.path, c),
				Resolution: "Undo the change, or give the object a new name.",
			})
		}
	}
	return problems
}

// describe shows short values, and never data, which may be a Secret's.
func describe(path string, c change) string {
	const longest = 120
	from, to := show(c.from), show(c.to)
	if path == "data" || len(from) > longest || len(to) > longest {
		return ""
	}
	return fmt.Sprintf("\nit was %s, and would become %s", from, to)
}

func show(value any) string {
	text, err := json.Marshal(value)
	if value == nil || err != nil {
		return "unset"
	}
	return string(text)
}

func shrunkClaim(old, updated *object.Object) problem.List {
	if updated.Group != "" || updated.Kind != "PersistentVolumeClaim" {
		return nil
	}
	from, hadSize := quantityOf(object.Get(old.Content, "spec", "resources", "requests", "storage"))
	to, hasSize := quantityOf(object.Get(updated.Content, "spec", "resources", "requests", "storage"))
	if !hadSize || !hasSize || to.Cmp(from) >= 0 {
		return nil
	}
	return problem.List{{
		Rule: RuleImmutable, Path: "spec.resources.requests.storage", Message: fmt.Sprintf("a claim cannot shrink, from %s to %s", &from, &to),
		Resolution: fmt.Sprintf("Keep at least %s, or copy the data to a claim with a new name.", &from),
	}}
}
