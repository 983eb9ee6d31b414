package kustomize

import (
	"fmt"
	"maps"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/build/helm"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/worker"
	"github.com/precast-run/precast/internal/testing/sourcetest"
	"github.com/precast-run/precast/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	if !worker.Serve(os.Args[1:]) {
		os.Exit(m.Run())
	}
}

var (
	stock = Options{IsStock: true, IsRestricted: true}
	at    = finding.StartOf("precast.yaml")
)

func newBuilder(t *testing.T, files map[string]string) *Builder {
	folder := sourcetest.Write(t, files)
	return NewBuilder(folder, helm.NewEngine(helm.Config{Tree: folder}))
}

func build(b *Builder, folder string, options Options) ([]*document.Node, finding.List) {
	k, findings := b.Load(folder, at, options)
	if k == nil {
		return nil, findings
	}
	documents, more := b.Build(k, &helm.Cluster{Kubernetes: "1.34"}, "default")
	return documents, append(findings, more...)
}

func summaries(findings finding.List) (lines []string) {
	for _, f := range findings.Merged() {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Severity, f.Rule))
	}
	return lines
}

const settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"

// withChart adds the chart k/charts/web, which prints a template.
func withChart(template string, files map[string]string) map[string]string {
	all := map[string]string{
		"k/charts/web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0", "k/charts/web/values.yaml": "a: 1",
		"k/charts/web/templates/a.yaml": template,
	}
	maps.Copy(all, files)
	return all
}

func TestAStockBuildAcceptsAndRefusesWhatKustomizeDoes(t *testing.T) {
	const k = "k/kustomization.yaml"
	for i, c := range []struct {
		refusedAt string
		files     map[string]string
	}{
		{"", map[string]string{k: "secretGenerator: [{name: a, files: [unit=job@.timer]}]", "k/job@.timer": ""}},
		{"", map[string]string{k: "Resources: [me@home.yaml]\nnamespace: a\nnamespace: b", "k/me@home.yaml": settings}},
		{"", map[string]string{
			k: "resources: [a.yaml]\n" +
				"patchesStrategicMerge: ['{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}']",
			"k/a.yaml": settings,
		}},
		{"", map[string]string{
			k: "resources: [linked]", "k/linked": "-> ../far/one", "far/one/kustomization.yaml": "resources: [../two]",
			"far/two/kustomization.yaml": "resources: [a.yaml]", "far/two/a.yaml": settings,
		}},
		{"", withChart(settings,
			map[string]string{k: "helmChartInflationGenerator: [{chartName: web, releaseName: a}]"})},
		{k + ":2", map[string]string{k: "resources:\n- ../a.yaml", "a.yaml": settings}},
		{k + ":2", map[string]string{k: "resources:\n- a.yaml", "k/a.yaml": "-> ../a.yaml", "a.yaml": settings}},
		{"k/charts/web/Chart.yaml:3", withChart(settings, map[string]string{
			k: "helmCharts: [{name: web}]", "k/db/Chart.yaml": "{name: db, version: 1.0.0}",
			"k/charts/web/Chart.yaml": "name: web\nversion: 1.0.0\n" +
				"dependencies: [{name: db, repository: 'file://../../db'}]",
		})},
		{"k/Kustomization:1", map[string]string{k: "namespace: a", "k/Kustomization": "namespace: b"}},
		{k + ":3", withChart(settings, map[string]string{k: "helmCharts:\n- name: web\n  valuesMerge: keep"})},
		{k + ":2", withChart(settings, map[string]string{
			k: "helmCharts:\n- {name: web, releaseName: a, nameTemplate: b}",
		})},
		{k + ":2", withChart(settings, map[string]string{
			k: "helmCharts:\n- {name: web, valuesFile: ../values.yaml}", "values.yaml": "a: 2",
		})},
		{k + ":2", withChart(settings, map[string]string{
			k: "helmCharts: [{name: web}]\nconfigMapGenerator: [{name: settings, behavior: merge, literals: [a=b]}]",
		})},
		{k + ":1", map[string]string{
			k: "helmCharts: [{name: web}]", "k/charts/web/Chart.yaml": "{name: web, version: 1.0.0}",
		}},
	} {
		b := newBuilder(t, c.files)
		got, findings := build(b, "k", stock)
		want, complaint := sourcetest.Run(t, b.tree.Dir(), testenv.Program(t, "kustomize"), "build", "--enable-helm",
			"--helm-command", testenv.Program(t, "helm"), "k")
		assert.Equal(t, c.refusedAt != "", complaint != "", "%d: %s", i, complaint)
		assert.Equal(t, sourcetest.Canonical(want), sourcetest.Canonical(got), i)
		if c.refusedAt != "" {
			assert.Equal(t, []string{c.refusedAt + " error kustomize/invalid"}, summaries(findings), i)
		}
	}
}

func TestWhatABuildWouldMangleIsSaid(t *testing.T) {
	const k = "k/kustomization.yaml"
	const cleanup = "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: post-delete}}}"
	for want, files := range map[string]map[string]string{
		"k/a.env:2 error delivery/encrypted": {
			k: "secretGenerator: [{name: a, envs: [a.env]}]", "k/a.env": "TOKEN=ENC[a]\nsops_mac=ENC[b]\n",
		},
		"k/patch.yaml:4 error delivery/encrypted": {
			k: "patches: [{path: patch.yaml}]", "k/patch.yaml": settings + "sops: {mac: 'ENC[a]'}",
		},
		"k/charts/web/templates/a.yaml:1 error helm/hook": withChart(cleanup, map[string]string{
			k: "helmCharts: [{name: web}]",
		}),
		"": withChart(cleanup, map[string]string{
			k: "helmCharts: [{name: web}]\npatches: [{patch: '{$patch: delete, apiVersion: v1, kind: Pod, " +
				"metadata: {name: a}}'}]",
		}),
		k + ":2 warning kustomize/chart-namespace": withChart(settings, map[string]string{
			k: "namespace: shop\nhelmCharts: [{name: web}]",
		}),
		k + ":3 warning kustomize/no-match": {
			k: "resources: [a.yaml]\nimages:\n- {name: web, newTag: b}", "k/a.yaml": webServer,
		},
		"k/patch.yaml:2 warning kustomize/dropped-item": {
			k: "resources: [a.yaml]\npatches: [{path: patch.yaml, target: {kind: Canary}}]",
			"k/a.yaml": "{apiVersion: example.com/v1, kind: Canary, metadata: {name: a}, " +
				"spec: {containers: [{name: main, image: web}]}}",
			"k/patch.yaml": "{kind: Canary, metadata: {name: a}, spec: {containers: [\n  {name: main, tty: true}]}}",
		},
	} {
		_, findings := build(newBuilder(t, files), "k", Options{})
		if want == "" {
			assert.Empty(t, findings)
		} else {
			assert.Equal(t, []string{want}, summaries(findings))
		}
	}
}

func TestBasesThatDoubleAreRefusedBeforeAnyBuild(t *testing.T) {
	const depth = 70
	files := map[string]string{fmt.Sprintf("level%d/kustomization.yaml", depth): "secretGenerator: [{name: a}]"}
	for i := range depth {
		files[fmt.Sprintf("level%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../level%d, ../level%[1]d]", i+1)
	}
	k, findings := newBuilder(t, files).Load("level0", at, stock)
	assert.Nil(t, k)
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Message, "more than 5000 kustomizations")
}
