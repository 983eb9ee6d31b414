package object

import (
	"maps"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/fieldpath"
)

// RewriteImages passes each image reference in an object, with its path,
// through rewrite. It returns the object itself if none changed.
//
// Pod specs are found by their shape, so those inside custom resources count too.
func RewriteImages(o *Object, rewrite func(image, path string) string) *Object {
	if o.Kind == "CustomResourceDefinition" || o.Group == "" && (o.Kind == "ConfigMap" || o.Kind == "Secret") {
		return o
	}
	w := imageWalker{rewrite: rewrite, pullSpecs: o.Group == "operator.open-cluster-management.io"}
	if content, changed := w.walk(o.Content, "", ""); changed {
		return o.With(content.(map[string]any))
	}
	return o
}

type imageWalker struct {
	rewrite func(image, path string) string
	// pullSpecs is set for Open Cluster Management's operators, which name their operands' images.
	pullSpecs bool
}

// walk visits a value, which is or is an item of the field named parent.
func (w imageWalker) walk(value any, parent, path string) (any, bool) {
	changed := false
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			if result, differs := w.field(v, parent, key, field, path); differs {
				if !changed {
					value, changed = maps.Clone(v), true
				}
				value.(map[string]any)[key] = result
			}
		}
	case []any:
		for i, item := range v {
			if _, isMap := item.(map[string]any); !isMap {
				continue
			}
			if result, differs := w.walk(item, parent, fieldpath.Index(path, i)); differs {
				if !changed {
					value, changed = slices.Clone(v), true
				}
				value.([]any)[i] = result
			}
		}
	}
	return value, changed
}

func (w imageWalker) field(holder map[string]any, parent, key string, value any, path string) (any, bool) {
	switch v := value.(type) {
	case string:
		if v == "" || !w.isImage(holder, parent, key) {
			return v, false
		}
		result := w.rewrite(v, fieldpath.Child(path, key))
		return result, result != v
	case map[string]any, []any:
		if key != "metadata" {
			return w.walk(v, key, fieldpath.Child(path, key))
		}
	}
	return value, false
}

func (w imageWalker) isImage(holder map[string]any, parent, key string) bool {
	switch parent {
	case "containers", "initContainers", "ephemeralContainers":
		return key == "image"
	case "image":
		return key == "reference"
	case "env":
		// OCM's hub operator hands this one on to the pods that it makes.
		return key == "value" && holder["name"] == "AGENT_IMAGE"
	}
	return w.pullSpecs && strings.HasSuffix(strings.ToLower(key), "imagepullspec")
}
