package object

import (
	"cmp"
	"slices"
)

// RollsOut reports whether a kind's controller replaces its pods when their template changes.
func RollsOut(id ID) bool {
	return id.Group == "apps" && (id.Kind == "Deployment" || id.Kind == "StatefulSet" || id.Kind == "DaemonSet")
}

// configFields maps each field of a pod that refers to configuration to the kind that it names.
var configFields = map[string]string{
	"configMap": "ConfigMap", "configMapRef": "ConfigMap", "configMapKeyRef": "ConfigMap",
	"secret": "Secret", "secretRef": "Secret", "secretKeyRef": "Secret",
}

// ConfigsOf returns, in order, the ConfigMaps and Secrets that a workload's pods mount or take variables from.
func ConfigsOf(workload *Object) []ID {
	var ids []ID
	var visit func(key string, value any)
	visit = func(key string, value any) {
		if name := cmp.Or(Text(value, "name"), Text(value, "secretName")); configFields[key] != "" && name != "" {
			ids = append(ids, ID{Kind: configFields[key], Namespace: workload.Namespace, Name: name})
		}
		for field, below := range Map(value) {
			visit(field, below)
		}
		for _, item := range List(value) {
			visit("", item)
		}
	}
	visit("", Get(workload.Content, PodSpecKeys(workload.ID)...))
	slices.SortFunc(ids, func(a, b ID) int { return cmp.Compare(a.Key(), b.Key()) })
	return slices.Compact(ids)
}

// DataOf returns what pods see of a ConfigMap or a Secret.
func DataOf(config *Object) map[string]any {
	data := map[string]any{}
	for _, field := range []string{"data", "binaryData", "stringData"} {
		if entries := Map(config.Content, field); len(entries) > 0 {
			data[field] = entries
		}
	}
	return data
}
