package helm

import (
	"fmt"
	"maps"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/worker"
	"github.com/precast-run/precast/internal/testing/sourcetest"
)

func TestMain(m *testing.M) {
	if !worker.Serve(os.Args[1:]) {
		os.Exit(m.Run())
	}
}

// newEngine serves a chart in the folder "chart", with the files on top of it.
func newEngine(t *testing.T, files map[string]string) *Engine {
	all := map[string]string{"chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n"}
	maps.Copy(all, files)
	return NewEngine(Config{Tree: sourcetest.Write(t, all)})
}

func open(t *testing.T, e *Engine, valuesFiles ...string) *Release {
	release := &Release{At: finding.StartOf("release.yaml"), Options: Options{Name: "web", Namespace: "shop"}}
	var findings finding.List
	release.Chart, findings = e.Open(Source{Path: "chart"}, release.At)
	require.Empty(t, findings)
	var layers []*document.Node
	for _, name := range valuesFiles {
		values, findings := e.ReadValues(name, release.At)
		require.Empty(t, findings)
		layers = append(layers, values)
	}
	release.Values = document.Overlay(layers...)
	return release
}

var anyCluster = &Cluster{Kubernetes: "1.34"}

func summaries(findings finding.List) (lines []string) {
	for _, f := range findings.Merged() {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Severity, f.Rule))
	}
	return lines
}

func findingsOf(t *testing.T, files map[string]string) []string {
	e := newEngine(t, files)
	_, findings := e.Render(open(t, e), anyCluster)
	return summaries(findings)
}

const settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n"

func TestChanceIsRefusedWhereverItDecides(t *testing.T) {
	for _, action := range []string{
		`randAlphaNum 16`, `gt (randInt 0 3) 0 | and (lt (randInt 0 3) 2)`, `eq (randInt 0 9000) 4711`,
		`eq (now | date "Monday") "Thursday"`, `eq (now | date "15") "23"`, `eq (now | date "2") "31"`,
		`eq (now | date "2006-01-02") "2027-03-09"`, `eq (randNumeric 1) "7"`, `hasPrefix "e" uuidv4`,
		`empty (lookup "v1" "ConfigMap" "shop" "web")`, `empty (lookup "v1" "Secret" "shop" "other")`,
		`dig "data" "a" (randAlpha 9) (lookup "v1" "ConfigMap" "shop" "web")`,
	} {
		assert.Equal(t, []string{"chart/templates/a.yaml:5 error helm/impure"},
			findingsOf(t, map[string]string{"chart/templates/a.yaml": settings + "  a: '{{ " + action + " }}'"}),
			action)
	}
	for _, action := range []string{
		`"set" | default (randAlphaNum 16)`, `"set" | default (now | date "Mon")`, `$unused := randInt 0 9`,
		`dig "data" "a" "kept" (lookup "v1" "ConfigMap" "shop" "web")`,
	} {
		assert.Empty(t,
			findingsOf(t, map[string]string{"chart/templates/a.yaml": settings + "  a: '{{ " + action + " }}'"}),
			action)
	}
}

func TestASyntaxErrorIsAtTheChartsLine(t *testing.T) {
	const subchart = "apiVersion: v2\nname: db\nversion: 1.0.0\n"
	for want, files := range map[string]map[string]string{
		"chart/values.yaml:3 error helm/chart":        {"chart/values.yaml": "a: 1\nb:\n\tc: 2\n"},
		"chart/Chart.yaml:2 error helm/chart":         {"chart/Chart.yaml": "name: web\nversion: @1\n"},
		"chart/Chart.yaml:1 error helm/chart":         {"chart/Chart.yaml": "name: web\nversion: next\n"},
		"chart/values.schema.json:2 error helm/chart": {"chart/values.schema.json": "{\n\"type\" \"object\"}"},
		"chart/templates/a.yaml:5 error helm/template": {
			"chart/templates/a.yaml": settings + "  a: {{ nothing }}",
		},
		"chart/charts/db/values.yaml:2 error helm/chart": {
			"chart/charts/db/Chart.yaml": subchart, "chart/charts/db/values.yaml": "a: 1\nb: @\n",
		},
	} {
		assert.Equal(t, []string{want}, findingsOf(t, files))
	}
}

func TestWhatAChartLeavesOutIsSaid(t *testing.T) {
	e := newEngine(t, map[string]string{"chart/templates/a.yaml": `
{{- if .Capabilities.APIVersions.Has "certs.example.com/v1/Certificate" }}
apiVersion: certs.example.com/v1
kind: Certificate
metadata: {name: web}
{{- end }}
{{- if .Capabilities.APIVersions.Has "route.openshift.io/v1" }}
---
{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: web}}
{{- end }}
`})
	_, findings := e.Render(open(t, e), anyCluster)
	assert.Equal(t, []string{"chart/templates/a.yaml:4 warning helm/left-out"}, summaries(findings))

	output, findings := e.Render(open(t, e), &Cluster{Kubernetes: "1.34", Kinds: []catalog.Kind{
		{Group: "certs.example.com", Kind: "Certificate"},
	}})
	assert.Empty(t, findings)
	assert.Len(t, output.Objects, 1)

	assert.Equal(t, []string{"chart/templates/a.yaml:1 warning helm/left-out"}, findingsOf(t, map[string]string{
		"chart/templates/a.yaml": "{apiVersion: v1, kind: Pod, metadata: {annotations: {helm.sh/hook: preinstall}}}",
	}))
}

func TestAFileOfCRDsIsNeverAHook(t *testing.T) {
	const crd = "{kind: CustomResourceDefinition, metadata: {name: a, annotations: {helm.sh/hook: crd-install}}}"
	e := newEngine(t, map[string]string{"chart/crds/a.yaml": crd, "chart/templates/a.yaml": crd})
	output, findings := e.Render(open(t, e), anyCluster)
	assert.Empty(t, findings)
	assert.Len(t, output.Objects, 1)
}

func TestADependencyIsSeenInAnyFileThatHelmReads(t *testing.T) {
	e := newEngine(t, map[string]string{
		"chart/requirements.yaml": "dependencies:\n- name: db\n  condition: !db.external\n",
	})
	_, findings := e.Open(Source{Path: "chart"}, finding.Location{})
	assert.Equal(t, []string{"chart/requirements.yaml:1 error helm/chart"}, summaries(findings))
}

func TestAnAliasWhoseVersionIsAbsentIsSaid(t *testing.T) {
	e := newEngine(t, map[string]string{
		"chart/Chart.yaml": "name: web\nversion: 1.0.0\ndependencies:\n" +
			"- {name: db, alias: main, version: 2.x}",
		"chart/charts/db/Chart.yaml": "name: db\nversion: 1.0.0",
	})
	_, findings := e.Open(Source{Path: "chart"}, finding.Location{})
	assert.Equal(t, []string{"chart/Chart.yaml:4 warning helm/left-out"}, summaries(findings))
}

func TestLineEndsAreSaidOnlyIfTheyReachAnObject(t *testing.T) {
	assert.Equal(t, []string{"chart/templates/a.yaml:5 warning helm/line-ends"}, findingsOf(t, map[string]string{
		"chart/motd": "hello\r\n", "chart/templates/a.yaml": settings + `  a: {{ .Files.Get "motd" | sha256sum }}`,
	}))
	assert.Empty(t, findingsOf(t, map[string]string{"chart/templates/a.yaml": settings + "  a: |\r\n    b\r\n"}))
}

func TestEncryptedValuesAreRefused(t *testing.T) {
	_, findings := ParseValues("secrets.yaml", []byte("token: ENC[x]\nsops:\n  mac: ENC[y]\n"))
	assert.Equal(t, []string{"secrets.yaml:2 error delivery/encrypted"}, summaries(findings))
}

func TestAChartThatPassesALimitIsNotRunAgain(t *testing.T) {
	e := newEngine(t, map[string]string{
		"chart/templates/a.yaml": `{{ $t := "text" }}{{ range until (int .Values.count) }}{{ $t = cat $t $t }}{{ end }}`,
		"many.yaml":              "count: 64",
		"few.yaml":               "count: 1",
	})
	_, first := e.Render(open(t, e, "many.yaml"), anyCluster)
	require.Equal(t, []string{"release.yaml:1 error helm/template"}, summaries(first))
	_, second := e.Render(open(t, e, "few.yaml"), anyCluster)
	assert.Equal(t, first, second)
}
