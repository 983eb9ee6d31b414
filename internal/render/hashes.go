package render

import (
	"fmt"
	"slices"

	"github.com/precast-run/precast/internal/finding"
	"github.com/precast-run/precast/internal/object"
)

// hashedConfigMaps returns the ConfigMaps whose content's hash is on a pod,
// under an annotation that is named after the volume.
func hashedConfigMaps(objects []made) []*object.Object {
	var hashed []*object.Object
	for _, m := range objects {
		if m.Kind != "Deployment" {
			continue
		}
		if _, generated := m.Origin.(*traced); !generated {
			continue
		}
		template := object.Map(m.Content, "spec", "template")
		for _, volume := range object.List(template, "spec", "volumes") {
			if object.Get(template, "metadata", "annotations", "configmap.hash/"+object.Text(volume, "name")) == nil {
				continue
			}
			id := object.ID{Kind: "ConfigMap", Namespace: m.Namespace, Name: object.Text(volume, "configMap", "name")}
			if i := slices.IndexFunc(objects, func(other made) bool { return other.ID == id }); i >= 0 {
				hashed = append(hashed, objects[i].Object)
			}
		}
	}
	return hashed
}

// checkHashes refuses an edit that would reach a pod's config without restarting the pod.
func (c *Cluster) checkHashes(hashed []*object.Object, objects []made) {
	for _, original := range hashed {
		i := slices.IndexFunc(objects, func(m made) bool { return m.ID == original.ID })
		if i < 0 {
			continue
		}
		for edit, ok := objects[i].Origin.(*edited); ok; edit, ok = edit.before.Origin.(*edited) {
			for _, field := range []string{"data", "binaryData"} {
				if !object.Equal(edit.before.Content[field], edit.after[field]) {
					c.Findings = append(c.Findings, finding.NewError("render/hashed-configmap", edit.editor([]any{field}),
						fmt.Sprintf("this edits the %s after its hash was put on a pod, so the pod would not restart", original.ID),
						"Change the input instead, with an override."))
				}
			}
		}
	}
}
