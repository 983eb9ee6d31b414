// Package overlay lays objects out as Kustomize folders: one base for each app,
// and for each cluster only what differs from the bases.
package overlay

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/catalog"
	"github.com/precast-run/precast/internal/object"
	"github.com/precast-run/precast/internal/yamlout"
)

// Names inside the overlays folder. SharedDir cannot be an app's name.
const (
	BaseDir       = "base"
	ClustersDir   = "clusters"
	SharedDir     = "_shared"
	Kustomization = "kustomization.yaml"
)

// Files holds content by its slash-separated path in the overlays folder.
type Files map[string][]byte

// Base returns the files of an app's base.
func Base(app string, objects []*object.Object) Files {
	files := Files{}
	files.addFolder(path.Join(BaseDir, app), nil, objects, nil)
	return files
}

// Cluster returns the files of a cluster. Each app has a folder that builds
// alone, and the cluster's kustomization lists them. Bases holds the base of
// every app that is placed on the cluster.
func Cluster(name string, objects []*object.Object, bases map[string][]*object.Object) Files {
	byApp := map[string][]*object.Object{}
	for app := range bases {
		byApp[app] = nil
	}
	for _, o := range objects {
		byApp[o.App] = append(byApp[o.App], o)
	}
	files, root := Files{}, path.Join(ClustersDir, name)
	var folders []any
	for _, app := range slices.Sorted(maps.Keys(byApp)) {
		folder := cmp.Or(app, SharedDir)
		folders = append(folders, folder)
		files.addApp(path.Join(root, folder), app, bases[app], byApp[app])
	}
	files.addFolder(root, folders, nil, nil)
	return files
}

func (f Files) addApp(folder, app string, base, objects []*object.Object) {
	wanted := make(map[object.ID]*object.Object, len(objects))
	for _, o := range objects {
		wanted[o.ID] = o
	}
	var patches []any
	reused := 0
	for _, from := range base {
		to := wanted[from.ID]
		if to == nil {
			patches = append(patches, deletion(from))
			continue
		}
		delete(wanted, from.ID)
		if reused++; from.Digest() == to.Digest() {
			continue
		}
		if !survivesPatching(to.Content) {
			reused = 0
			break
		}
		patches = append(patches, map[string]any{"target": target(from, base, objects), "patch": patchText(from, to)})
	}
	if reused == 0 {
		f.addFolder(folder, nil, objects, nil)
		return
	}
	added := slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return wanted[o.ID] == nil })
	f.addFolder(folder, []any{path.Join("../../..", BaseDir, app)}, added, patches)
}

func (f Files) addFolder(folder string, resources []any, objects []*object.Object, patches []any) {
	for _, o := range objects {
		name := FileName(o.ID)
		f[path.Join(folder, name)] = o.YAML()
		resources = append(resources, name)
	}
	content := yamlout.Append([]byte("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"), map[string]any{"resources": resources})
	if len(patches) > 0 {
		content = yamlout.Append(content, map[string]any{"patches": patches})
	}
	f[path.Join(folder, Kustomization)] = content
}

func patchText(from, to *object.Object) string {
	text := string(yamlout.MarshalList(Diff(from.Content, to.Content)))
	// Kustomize trims a patch, which would take the last line break from a block at its end.
	if strings.Contains(text, " |\n") {
		text += "# end\n"
	}
	return text
}

func deletion(o *object.Object) map[string]any {
	metadata := map[string]any{"name": o.Name}
	if o.Namespace != "" {
		metadata["namespace"] = o.Namespace
	}
	return map[string]any{"patch": string(yamlout.Marshal(map[string]any{
		"$patch": "delete", "apiVersion": o.Content["apiVersion"], "kind": o.Kind, "metadata": metadata,
	}))}
}

// target selects one object of a folder. Kustomize reads each field as a
// regular expression, and an absent one as matching everything.
func target(o *object.Object, folder ...[]*object.Object) map[string]any {
	selector := map[string]any{"kind": regexp.QuoteMeta(o.Kind), "name": regexp.QuoteMeta(o.Name)}
	if o.Group != "" {
		selector["group"] = o.Group
	}
	if o.Namespace != "" {
		selector["namespace"] = o.Namespace
	}
	for _, objects := range folder {
		for _, other := range objects {
			if other.Kind == o.Kind && other.Name == o.Name && other.ID != o.ID {
				selector["group"] = "^" + regexp.QuoteMeta(o.Group) + "$"
				selector["namespace"] = cmp.Or(o.Namespace, "default|_non_namespaceable_")
			}
		}
	}
	return selector
}

// survivesPatching reports whether content keeps its values when kustomize
// patches it, which it does in JSON with every number as a float.
func survivesPatching(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for _, field := range v {
			if !survivesPatching(field) {
				return false
			}
		}
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !survivesPatching(item) })
	case int64:
		return v <= 1<<53 && v >= -1<<53
	}
	return true
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9.-]`)

// FileName returns a file name that depends on the object alone, is valid on
// every system, and differs between objects even where case does not count.
func FileName(id object.ID) string {
	const longest = 120
	kind := strings.ToLower(id.Kind)
	if _, builtin := catalog.Builtin().Lookup(id.Group, id.Kind); !builtin || id.Group == "events.k8s.io" {
		kind += "." + id.Group
	}
	parts := slices.DeleteFunc([]string{kind, id.Namespace, id.Name}, func(part string) bool { return part == "" })
	exact := strings.Join(parts, "_")
	for i, part := range parts {
		parts[i] = unsafeInName.ReplaceAllString(strings.ToLower(part), "-")
	}
	name := strings.Join(parts, "_")
	if name != exact || len(name) > longest {
		sum := sha256.Sum256([]byte(id.Key()))
		name = name[:min(len(name), longest)] + "+" + hex.EncodeToString(sum[:4])
	}
	return name + ".yaml"
}
