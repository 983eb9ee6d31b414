package flux_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/build/spec"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/tree"
	"github.com/precast-run/precast/internal/core/worker"
	"github.com/precast-run/precast/internal/source/flux"
	"github.com/precast-run/precast/internal/source/follow"
	"github.com/precast-run/precast/internal/testing/sourcetest"
)

func TestMain(m *testing.M) {
	if !worker.Serve(os.Args[1:]) {
		os.Exit(m.Run())
	}
}

func fleetIn(files *tree.Tree) *spec.Fleet {
	cluster := &spec.Cluster{
		Cluster: generators.Cluster{Name: "c"}, Follow: []string{"entry"}, Entry: spec.EntryAt("entry"),
	}
	cluster.FillDefaults()
	return &spec.Fleet{Tree: files, Clusters: map[string]*spec.Cluster{"c": cluster}}
}

func open(t *testing.T, files *tree.Tree, options follow.Options) *follow.Session {
	t.Helper()
	session, err := follow.NewSession(t.Context(), files.Dir(), options, nil, flux.Follower{})
	require.NoError(t, err)
	t.Cleanup(session.Close)
	return session
}

// walk follows the folder "entry".
func walk(t *testing.T, files *tree.Tree, options follow.Options) follow.Clusters {
	t.Helper()
	clusters, err := open(t, files, options).Walk(t.Context(), fleetIn(files), catalog.Builtin())
	require.NoError(t, err)
	return clusters
}

func kustomization(name, settings string) string {
	if !strings.Contains(settings, "sourceRef") {
		settings += ", sourceRef: {kind: GitRepository, name: flux-system}"
	}
	return fmt.Sprintf("---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n"+
		"metadata: {name: %s, namespace: flux-system}\nspec: {interval: 1h, prune: true, %s}\n", name, settings)
}

func resource(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: flux-system}\n%s\n",
		apiVersion, kind, name, rest)
}

func source(kind, name, settings string) string {
	return resource("source.toolkit.fluxcd.io/v1", kind, name, "spec: {interval: 1h, "+settings+"}")
}

func release(name, settings string) string {
	return resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "spec: {interval: 1h, "+settings+"}")
}

func configMap(name, data string) string {
	return resource("v1", "ConfigMap", name, "data: {"+data+"}")
}

// configMaps returns those of a cluster that has no errors, by name.
func configMaps(t *testing.T, c *follow.Cluster) map[string]*object.Object {
	t.Helper()
	require.False(t, c.Findings.HasErrors(), "%+v", c.Findings)
	found := map[string]*object.Object{}
	for _, o := range c.Objects {
		if o.Kind == "ConfigMap" {
			found[o.Name] = o
		}
	}
	return found
}

const workload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: own, labels: {team: own}, annotations: {team: "${TEAM:=none}"}}
spec:
  replicas: ${REPLICAS:=1}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: example.com/web:1
        args: ["$$(HOME)", "$${LATER}", "${TEAM:=x}-${REPLICAS:=2}", "$PLAIN"]
        envFrom: [{configMapRef: {name: settings}}]
`

// randomRepository has one Kustomization, with a chance choice of settings.
func randomRepository(r *rand.Rand) map[string]string {
	files := map[string]string{
		"app/web.yaml": workload, "app/notes.txt": "no object",
		"app/deep/er/raw.yml": "apiVersion: v1\nkind: ConfigMap\ndata: {a: '${TEAM}'}\n" +
			"metadata: {name: raw, namespace: own, " +
			"annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}",
		"app/own/kustomization.yaml": "namespace: own\nconfigMapGenerator: [{name: settings, literals: " +
			"['on=${ON:=true}']}]",
		"app/own/unlisted.yaml": configMap("unlisted", ""),
		"extra/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n" +
			"commonAnnotations: {extra: added}",
	}
	if r.IntN(2) == 0 {
		files["app/kustomization.yaml"] = "resources: [web.yaml, own]\nnamePrefix: first-\n" +
			"images: [{name: example.com/web, newName: example.com/mirror, newTag: '2'}]"
	}
	settings := slices.DeleteFunc([]string{
		"targetNamespace: target", "namePrefix: pre-", "nameSuffix: -post", "components: [../extra]",
		"images: [{name: example.com/web, newName: example.com/other, newTag: '3'}]",
		"commonMetadata: {labels: {team: common}, annotations: {note: common}}",
		`patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]`,
		fmt.Sprintf("postBuild: {substitute: {TEAM: shop, REPLICAS: '%d'}}", r.IntN(9)),
	}, func(string) bool { return r.IntN(3) == 0 })
	files["entry/unit.yaml"] = kustomization("app", strings.Join(append(settings, "path: ./app"), ", "))
	return files
}

func TestAgreesWithFluxBuild(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			files := sourcetest.Write(t, randomRepository(rand.New(rand.NewPCG(seed, 0))))
			c := walk(t, files, follow.Options{})["c"]
			require.False(t, c.Findings.HasErrors(), "%+v", c.Findings)
			var got []*document.Node
			for _, o := range c.Objects {
				if o.Unit != "" {
					got = append(got, withOwnerLabels(o))
				}
			}
			want, complaint := sourcetest.Run(t, files.Dir(), "flux", "build", "kustomization", "app", "--dry-run",
				"--path=app", "--kustomization-file=entry/unit.yaml")
			require.Empty(t, complaint)
			require.NotEmpty(t, want)
			assert.Equal(t, sourcetest.Canonical(want), sourcetest.Canonical(got))
		})
	}
}

// withOwnerLabels adds what the controller marks its objects with.
func withOwnerLabels(o *object.Object) *document.Node {
	content := object.Set(o.Content, "app", "metadata", "labels", "kustomize.toolkit.fluxcd.io/name")
	content = object.Set(content, "flux-system", "metadata", "labels", "kustomize.toolkit.fluxcd.io/namespace")
	return document.FromValue(content, document.Position{})
}

func TestAUnitIsBuiltAgainWhenItsVariablesAppear(t *testing.T) {
	c := walk(t, sourcetest.Write(t, map[string]string{
		"entry/units.yaml": kustomization("app",
			"path: app, postBuild: {substituteFrom: [{kind: Secret, name: late}]}") +
			kustomization("outer", "path: outer") + kustomization("flux-system", "path: entry"),
		"outer/unit.yaml": kustomization("inner", "path: inner"),
		"inner/late.yaml": resource("v1", "Secret", "late", "data: {COLOR: Ymx1ZQ==, KEY: 'ENC[AES256_GCM,data:a]'}"),
		"app/app.yaml":    configMap("app", `color: "${COLOR}", key: "${KEY}"`),
	}), follow.Options{})["c"]
	app := configMaps(t, c)["app"]
	assert.Equal(t, "blue", object.Text(app.Content, "data", "color"))
	assert.Regexp(t, "^unknown", object.Text(app.Content, "data", "key"))
	assert.Equal(t, "inner/late.yaml", app.Origin.Locate("data.color").File)
	assert.Equal(t, "Kustomization flux-system/flux-system", c.Units[app.Unit].Parent.Name)
	assert.Empty(t, c.Findings)
}

func TestKubeConfigLeadsToAnotherCluster(t *testing.T) {
	clusters := walk(t, sourcetest.Write(t, map[string]string{
		"entry/units.yaml": kustomization("here", "path: app") +
			kustomization("there", "path: app, kubeConfig: {secretRef: {name: edge}}"),
		"app/app.yaml": configMap("app", ""),
	}), follow.Options{})
	assert.Contains(t, configMaps(t, clusters["c"]), "app")
	assert.Contains(t, configMaps(t, clusters["c/flux-system/edge"]), "app")
	assert.Empty(t, clusters["c"].Findings)
}

func TestArtifactsOfOtherSources(t *testing.T) {
	files := sourcetest.Write(t, map[string]string{
		"entry/units.yaml": source("GitRepository", "shared", "url: 'https://git.example.com/shared'") +
			source("GitRepository", "flux-system", "url: 'https://git.example.com/own', ignore: skipped.yaml, "+
				"include: [{repository: {name: shared}, fromPath: lib, toPath: apps/Shop/vendor}]") +
			resource("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "parts", `spec:
  sources: [{alias: repo, kind: GitRepository, name: flux-system}]
  pathPattern: "@repo/apps/{app}"
  artifacts:
  - name: "app-{app}"
    copy: [{from: "@repo/apps/{app}/**", to: "@artifact/out/", exclude: ["*-draft.yaml"]}]`) +
			kustomization("shop", "path: out, sourceRef: {kind: ExternalArtifact, name: app-shop}"),
		"apps/Shop/own.yaml": configMap("own", ""), "apps/Shop/a/x-draft.yaml": configMap("draft", ""),
		"apps/Shop/skipped.yaml": configMap("skipped", ""), "apps/Shop/link.yaml": "-> ../../linked.yaml",
		"linked.yaml": configMap("linked", ""), "shared/lib/lib.yaml": configMap("lib", ""),
	})
	options := follow.Options{Sources: map[string]string{"git@git.example.com:shared.git": "shared"}}
	origins := map[string]string{}
	for name, o := range configMaps(t, walk(t, files, options)["c"]) {
		origins[name] = o.Origin.Locate("kind").File
	}
	assert.Equal(t, map[string]string{"own": "apps/Shop/own.yaml", "lib": "shared/lib/lib.yaml"}, origins)
}

func TestARelease(t *testing.T) {
	const template = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {values: {{ toJson .Values | quote }}, widgets: "{{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }}"}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: test, annotations: {helm.sh/hook: test}}}
`
	c := walk(t, sourcetest.Write(t, map[string]string{
		"entry/units.yaml": configMap("values", `values.yaml: "{b: file, c: file, d: {e: file}}", one: "7"`) +
			kustomization("later", "path: later") +
			source("HelmChart", "web", "chart: chart, valuesFiles: [prod.yaml], "+
				"sourceRef: {kind: GitRepository, name: flux-system}") +
			release("web",
				`chartRef: {kind: HelmChart, name: web}, targetNamespace: shop, values: {c: inline, d: {e: inline}},
  valuesFrom: [{kind: ConfigMap, name: values}, {kind: ConfigMap, name: values, valuesKey: one, targetPath: d.f}],
  install: {createNamespace: true},
  commonMetadata: {labels: {team: shop}}, postRenderers: [{kustomize: {patches: [{target: {name: shop-web},
  patch: '[{"op": "add", "path": "/data/patched", "value": "here"}]'}]}}]`),
		"later/widget.yaml": resource("example.com/v1", "Widget", "w", ""),
		"chart/Chart.yaml":  "{apiVersion: v2, name: web, version: 1.0.0}", "chart/values.yaml": "replaced: true",
		"chart/templates/web.yaml": template, "prod.yaml": "{a: prod, b: prod}",
	}), follow.Options{})["c"]
	found := configMaps(t, c)
	require.Contains(t, found, "shop-web")
	assert.Equal(t, "shop", found["shop-web"].Namespace)
	assert.Equal(t, map[string]any{
		"values": `{"a":"prod","b":"file","c":"inline","d":{"e":"inline","f":7}}`, "widgets": "true", "patched": "here",
	}, found["shop-web"].Content["data"])
	assert.Equal(t, "shop", object.Text(found["migrate"].Content, "metadata", "labels", "team"))
	assert.NotContains(t, found, "test")
	assert.Equal(t, "Namespace shop", c.Objects[0].String())
	assert.True(t, c.Objects[0].Predicted)
}

func TestAChartThatNeedsUnknownValuesIsNotFollowed(t *testing.T) {
	c := walk(t, sourcetest.Write(t, map[string]string{
		"entry/units.yaml": release("web", "valuesFrom: [{kind: Secret, name: private}], "+
			"chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}"),
		"chart/Chart.yaml":         "{apiVersion: v2, name: web, version: 1.0.0}",
		"chart/templates/web.yaml": `{{ required "give a token" .Values.token }}`,
	}), follow.Options{})["c"]
	assert.False(t, c.Findings.HasErrors())
	assert.Contains(t, c.Units["HelmRelease flux-system/web"].NotFollowed, "give a token")
}
