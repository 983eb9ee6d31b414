package render

import (
	"fmt"

	"github.com/precast-run/precast/internal/finding"
	"github.com/precast-run/precast/internal/object"
)

// hashedConfigMaps returns the ConfigMaps whose content's hash is on a pod,
// under an annotation that is named after the volume.
func hashedConfigMaps(objects []made) map[object.ID]bool {
	hashed := map[object.ID]bool{}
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
			hashed[object.ID{Kind: "ConfigMap", Namespace: m.Namespace, Name: object.Text(volume, "configMap", "name")}] = true
		}
	}
	return hashed
}

// checkHashes refuses an edit that would reach a pod's config without restarting the pod.
func (c *Cluster) checkHashes(hashed map[object.ID]bool, objects []made) {
	for _, m := range objects {
		for edit, ok := m.Origin.(*edited); ok && hashed[m.ID]; edit, ok = edit.before.Origin.(*edited) {
			for _, field := range []string{"data", "binaryData"} {
				if !object.Equal(edit.before.Content[field], edit.after[field]) {
					c.Findings = append(c.Findings, finding.NewError("render/hashed-configmap", edit.editor([]any{field}),
						fmt.Sprintf("this edits the %s after its hash was put on a pod, so the pod would not restart", m.ID),
						"Change the input instead, with an override."))
				}
			}
		}
	}
}
