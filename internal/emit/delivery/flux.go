package delivery

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/emit/overlay"
	"github.com/precast-run/precast/internal/load/project"
)

// fluxObjects returns a Kustomization for each of a cluster's folders, after the sources that they read.
func fluxObjects(p *project.Project, cluster string, apps []string, objects []*object.Object) []*object.Object {
	needs := dependencies(apps, objects)
	if len(needs) == 0 {
		return nil
	}
	revision, byApp := p.Delivery.RevisionsOn(cluster)
	sources := []*object.Object{gitRepository(p, p.Name, revision)}
	var kustomizations []*object.Object
	for _, app := range slices.Sorted(maps.Keys(needs)) {
		name, source := fluxName(p, app), p.Name
		if own, isPinned := byApp[app]; isPinned {
			source = name
			sources = append(sources, gitRepository(p, name, own))
		}
		spec := map[string]any{
			"interval": "10m", "retryInterval": "1m", "prune": p.Delivery.Prune,
			"path":      "./" + path.Join(clustersPath(p), cluster, cmp.Or(app, overlay.SharedDir)),
			"sourceRef": map[string]any{"kind": "GitRepository", "name": source},
		}
		// Flux always waits for CRDs and Namespaces. Waiting for pods too would let one app's outage hold up those that need it.
		if !needs.isNeeded(app) {
			spec["wait"], spec["timeout"] = true, "5m"
		}
		var dependsOn []any
		for _, needed := range needs[app] {
			dependsOn = append(dependsOn, map[string]any{"name": fluxName(p, needed)})
		}
		if dependsOn != nil {
			spec["dependsOn"] = dependsOn
		}
		if account := p.Delivery.Flux.ServiceAccountName; account != "" {
			spec["serviceAccountName"] = account
		}
		kustomizations = append(kustomizations, newObject(p, "kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec))
	}
	return append(sources, kustomizations...)
}

// fluxName must never change, as Flux prunes what a renamed Kustomization had
// applied. It must fit a label's value, which is how Flux marks those objects.
func fluxName(p *project.Project, app string) string {
	name := p.Name + "-" + cmp.Or(app, project.SharedName)
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "-" + hex.EncodeToString(sum[:4])
	return name[:validation.LabelValueMaxLength-len(suffix)] + suffix
}

func gitRepository(p *project.Project, name, revision string) *object.Object {
	d := p.Delivery
	spec := map[string]any{"url": d.RepoURL, "interval": d.Flux.Interval, "ref": map[string]any{refField(revision): revision}}
	if d.Flux.SecretName != "" {
		spec["secretRef"] = map[string]any{"name": d.Flux.SecretName}
	}
	return newObject(p, "source.toolkit.fluxcd.io/v1", "GitRepository", name, spec)
}

var (
	commitHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	versionTag = regexp.MustCompile(`^(v[0-9]+|v?[0-9]+(\.[0-9]+)+([-+].*)?)$`)
)

// refField says what a revision is. Flux must be told, and a render cannot ask Git.
func refField(revision string) string {
	switch {
	case strings.HasPrefix(revision, "refs/"):
		return "name"
	case commitHash.MatchString(revision):
		return "commit"
	case versionTag.MatchString(revision):
		return "tag"
	}
	return "branch"
}
