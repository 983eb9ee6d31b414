package object

import (
	"maps"
	"slices"

	"github.com/precast-run/precast/internal/core/fieldpath"
)

// TextField is a field of an object that holds a string.
type TextField struct {
	// Holder is the map that has the field under Key. Parent is the key of that map, or of its list.
	Holder      map[string]any
	Parent, Key string
}

// RewriteImages passes each image reference in an object, with its path,
// through rewrite. It returns the object itself if none changed.
//
// Pod specs are found by their shape, so those inside custom resources count too.
// NamesImage picks the other fields that hold an image.
func RewriteImages(o *Object, namesImage func(ID, TextField) bool, rewrite func(image, path string) string) *Object {
	if o.Kind == "CustomResourceDefinition" || o.Group == "" && (o.Kind == "ConfigMap" || o.Kind == "Secret") {
		return o
	}
	w := imageWalker{id: o.ID, namesImage: namesImage, rewrite: rewrite}
	if content, changed := w.walk(o.Content, "", ""); changed {
		return o.With(content.(map[string]any))
	}
	return o
}

type imageWalker struct {
	id         ID
	namesImage func(ID, TextField) bool
	rewrite    func(image, path string) string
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
	}
	return w.namesImage(w.id, TextField{Holder: holder, Parent: parent, Key: key})
}
