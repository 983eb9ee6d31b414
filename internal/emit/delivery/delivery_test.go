package delivery

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-run/precast/internal/build/spec"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/tree"
	"github.com/precast-run/precast/internal/core/worker"
	"github.com/precast-run/precast/internal/source/argocd/appset"
	"github.com/precast-run/precast/internal/source/follow"
	"github.com/precast-run/precast/internal/source/project"
)

func parse(t *testing.T, app, text string) *object.Object {
	t.Helper()
	documents, findings := document.Parse("test.yaml", []byte(text))
	require.Empty(t, findings)
	o := object.New(documents[0].Content(), documents[0])
	o.Unit = app
	return o
}

// load reads a project of the clusters a, b and b.c, each with the apps x and y.
func load(t *testing.T, settings string) *project.Project {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, project.FileName), []byte(`
apiVersion: precast.run/v1alpha1
kind: Project
metadata: {name: shop}
spec:
  clusters: [{name: a}, {name: b}, {name: b.c}]
  apps: [{name: x, inputs: [x]}, {name: "y", inputs: ["y"]}]
  delivery: {repoURL: "https://git.example.com/fleet.git", `+settings+"}\n"), 0o644))
	p, findings, err := project.Load(dir)
	require.NoError(t, err)
	require.Empty(t, findings)
	return p
}

func TestMain(m *testing.M) {
	if !worker.Serve(os.Args[1:]) {
		m.Run()
	}
}

// repository holds the folders of each revision.
type repository map[string][]string

// applications returns, in order, those that an ApplicationSet gives.
func (r repository) applications(t *testing.T, set *object.Object) (lines []string) {
	t.Helper()
	result := appset.Generate(document.FromValue(set.Content, document.Position{}), appset.World{
		Git: func(_, revision string, _ finding.Location) (*follow.Files, finding.List) {
			require.Contains(t, r, revision, "a revision that does not exist would stop the whole set")
			files := fstest.MapFS{}
			for _, folder := range r[revision] {
				files[folder+"/kustomization.yaml"] = &fstest.MapFile{}
			}
			return &follow.Files{Tree: tree.New(files, "/").WithBoundary("/")}, nil
		},
	})
	require.Empty(t, result.Findings)
	for _, a := range result.Applications {
		require.Contains(t, slices.Concat(slices.Collect(maps.Values(r))...), a.Text("spec", "source", "path"))
		line := fmt.Sprintf("%s %s name=%s server=%s", a.Text("metadata", "name"),
			a.Text("spec", "source", "targetRevision"), a.Text("spec", "destination", "name"),
			a.Text("spec", "destination", "server"))
		if len(a.Elements("metadata", "finalizers")) > 0 {
			line += " cascades"
		}
		lines = append(lines, line)
	}
	return slices.Sorted(slices.Values(lines))
}

func TestApplicationSet(t *testing.T) {
	p := load(t,
		`tool: argocd, path: "deploy/[eu]/", argocd: {destinations: {a: in-cluster, b: "https://b.example.com"}},
    revisions: [{clusters: {names: [b]}, revision: v1}, {apps: [x], revision: v0}]`)
	var folders []string
	for _, folder := range []string{
		"a/_shared", "a/x", "b/x", "b/y", "b/_shared", "b.c/x", "b.c/y", "gone/x", "a/x/deeper",
	} {
		folders = append(folders, "deploy/[eu]/overlays/clusters/"+folder)
	}
	assert.Equal(t, []string{
		"shop.a.precast-shared main name=in-cluster server=",
		"shop.a.x v0 name=in-cluster server=",
		"shop.b.c.x v0 name=b.c server=",
		"shop.b.c.y main name=b.c server=",
		"shop.b.precast-shared v1 name= server=https://b.example.com",
		"shop.b.x v0 name= server=https://b.example.com",
		"shop.b.y v1 name= server=https://b.example.com",
	}, repository{"main": folders}.applications(t, applicationSet(p, ReadListings(nil))))
}

func TestAnAppLeavesOnlyWithARevisionThatExists(t *testing.T) {
	const root = "overlays/clusters/a/"
	r := repository{
		"v1":   {root + "_shared", root + "x", root + "old"},
		"v2":   {root + "x", root + "y"},
		"main": {root + "x", root + "y"},
	}
	var written []byte
	render := func(revision string, confirmed ...string) []string {
		p := load(t, "tool: argocd, prune: true, revisions: [{clusters: {names: [a]}, revision: "+revision+"}]")
		listings := ReadListings(written)
		for _, name := range confirmed {
			listings.Confirm(name)
		}
		set := applicationSet(p, listings)
		written = set.YAML()
		require.Equal(t, set.Content, applicationSet(p, ReadListings(written)).Content, "a check gives the same set")
		return r.applications(t, set)
	}
	assert.Equal(t, []string{
		"shop.a.old v1 name=a server= cascades",
		"shop.a.precast-shared v1 name=a server= cascades",
		"shop.a.x v1 name=a server= cascades",
	}, render("v1", "v1"))
	assert.Equal(t, []string{
		"shop.a.old vZ name=a server= cascades",
		"shop.a.precast-shared vZ name=a server= cascades",
		"shop.a.x vZ name=a server=",
		"shop.a.y vZ name=a server=",
	}, render("vZ"))
	assert.Equal(t, []string{"shop.a.x v2 name=a server= cascades", "shop.a.y v2 name=a server= cascades"},
		render("v2", "v2"))
}

func TestTheProjectsOwnRevisionStopsNoClusterThatFollowsAnother(t *testing.T) {
	const settings = "tool: argocd, revisions: [{clusters: {names: [a]}, revision: main}], revision: "
	listings := ReadListings(nil)
	listings.Confirm("main")
	written := applicationSet(load(t, settings+"v1"), listings).YAML()
	folders := []string{
		"overlays/clusters/a/x", "overlays/clusters/b/x", "overlays/clusters/b/y", "overlays/clusters/b.c/x",
		"overlays/clusters/b.c/y",
	}
	set := applicationSet(load(t, settings+"vZ"), ReadListings(written))
	assert.Contains(t, repository{"main": folders, "v1": folders}.applications(t, set), "shop.a.x main name=a server=")
}

func TestEachFolderFollowsTheLastRevisionThatMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 1))
	clusters, apps := []string{"a", "b", "b.c"}, []string{"x", "y"}
	for range 30 {
		var entries, folders, want []string
		revisions := map[string]string{}
		for range random.IntN(5) {
			cluster, revision := clusters[random.IntN(3)], []string{"main", "r1", "r2"}[random.IntN(3)]
			entry, held := fmt.Sprintf("clusters: {names: [%s]}, revision: %s", cluster, revision), apps
			if i := random.IntN(3); i < 2 {
				entry, held = fmt.Sprintf("%s, apps: [%q]", entry, apps[i]), apps[i:i+1]
			}
			for _, app := range held {
				revisions[cluster+"/"+app] = revision
			}
			entries = append(entries, "{"+entry+"}")
		}
		settings := "revisions: [" + strings.Join(entries, ", ") + "], tool: "
		flux := load(t, settings+"flux")
		for _, cluster := range clusters {
			specs := map[string]any{}
			for _, o := range fluxObjects(flux, cluster, apps, nil) {
				specs[o.Kind+"/"+o.Name] = o.Content["spec"]
			}
			for _, app := range apps {
				revision, held := revisions[cluster+"/"+app]
				if !held {
					revision = "main"
				}
				source := object.Text(specs, "Kustomization/shop-"+app, "sourceRef", "name")
				require.Equal(t, revision, object.Text(specs, "GitRepository/"+source, "ref", "branch"), settings)
				folders = append(folders, path.Join("overlays/clusters", cluster, app))
				want = append(want, fmt.Sprintf("shop.%s.%s %s name=%[1]s server=", cluster, app, revision))
			}
		}
		slices.Sort(want)
		r, listings := repository{"main": folders, "r1": folders}, ReadListings(nil)
		listings.Confirm("r1")
		require.Equal(t, want, r.applications(t, applicationSet(load(t, settings+"argocd"), listings)), settings)
	}
}

func TestDependencies(t *testing.T) {
	namespace := parse(t, "base", "{apiVersion: v1, kind: Namespace, metadata: {name: ai}}")
	crd := parse(t, "",
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, scope: "+
			"Namespaced, names: {kind: Widget, plural: widgets}}}")
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: ai}}"
	p := &project.Project{}
	p.Apps = []*spec.App{{Name: "empty"}, {Name: "base"}, {Name: "chat", DependsOn: []string{"empty"}}}
	objects := []*object.Object{namespace, crd, parse(t, "chat", widget)}
	assert.Equal(t, graph{"": nil, "base": nil, "chat": {"", "empty"}, "empty": nil},
		dependencies(p, []string{"empty", "base", "chat"}, objects),
		"an app waits for its CRDs and for those that it names, and not for its Namespace")

	t.Run("apps that need each other", func(t *testing.T) {
		crd.Unit = "chat"
		assert.Equal(t, graph{"chat": {"empty"}, "empty": nil},
			dependencies(p, []string{"empty", "chat"}, []*object.Object{crd, parse(t, "empty", widget)}))
	})
}

func TestRefField(t *testing.T) {
	for want, revisions := range map[string][]string{
		"branch": {"main", "release/1.2", "2024", "v2-next"}, "tag": {"v2", "v1.4.0", "1.4.0-rc.1"},
		"name": {"refs/heads/1.4", "refs/tags/stable"}, "commit": {strings.Repeat("a1", 20)},
	} {
		for _, revision := range revisions {
			assert.Equal(t, want, refField(revision), revision)
		}
	}
}

func TestLongFluxNamesStayDistinctLabels(t *testing.T) {
	p, long := &project.Project{Name: "shop"}, strings.Repeat("a", 62)
	assert.NotEqual(t, fluxName(p, long+"1"), fluxName(p, long+"2"))
	assert.Empty(t, validation.IsDNS1123Label(fluxName(p, long+"1")))
}

func TestAClusterWithNothingToSyncStillBuilds(t *testing.T) {
	files := ClusterFiles(load(t, "tool: flux, flux: {parent: false}"), "a", nil, nil)
	assert.Equal(t, []string{"delivery/a/kustomization.yaml"}, slices.Collect(maps.Keys(files)))
}
