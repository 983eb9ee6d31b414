package delivery

import (
	"maps"
	"slices"

	"github.com/precast-run/precast/internal/core/object"
)

// graph holds, for each app of a cluster, the apps that must be applied before
// it. The empty name stands for the shared objects.
type graph map[string][]string

// dependencies makes an app wait for those that hold its Namespaces and CRDs.
// It leaves out what would close a cycle: Flux applies those two kinds before it
// tries the rest, so apps that need each other settle on a retry.
func dependencies(apps []string, objects []*object.Object) graph {
	wanted := map[string]map[string]bool{}
	for _, app := range apps {
		wanted[app] = map[string]bool{}
	}
	// Keys have only a Namespace, or only a Group and a Kind.
	holders := map[object.ID]string{}
	for _, o := range objects {
		if wanted[o.App] == nil {
			wanted[o.App] = map[string]bool{}
		}
		switch {
		case o.Group == "" && o.Kind == "Namespace":
			holders[object.ID{Namespace: o.Name}] = o.App
		case isCRD(o.ID):
			holders[object.ID{Group: object.Text(o.Content, "spec", "group"), Kind: object.Text(o.Content, "spec", "names", "kind")}] = o.App
		}
	}
	for _, o := range objects {
		for _, need := range [...]object.ID{{Namespace: o.Namespace}, {Group: o.Group, Kind: o.Kind}} {
			if holder, found := holders[need]; found && holder != o.App {
				wanted[o.App][holder] = true
			}
		}
	}
	g := graph{}
	for _, app := range slices.Sorted(maps.Keys(wanted)) {
		g[app] = nil
		for _, holder := range slices.Sorted(maps.Keys(wanted[app])) {
			if !g.reaches(holder, app, map[string]bool{}) {
				g[app] = append(g[app], holder)
			}
		}
	}
	return g
}

func (g graph) reaches(from, to string, seen map[string]bool) bool {
	if seen[from] {
		return false
	}
	seen[from] = true
	return from == to || slices.ContainsFunc(g[from], func(next string) bool { return g.reaches(next, to, seen) })
}

func (g graph) isNeeded(app string) bool {
	for _, needs := range g {
		if slices.Contains(needs, app) {
			return true
		}
	}
	return false
}
