// Compare builds every kustomization and chart below some folders, with precast's builders and with
// the kustomize and helm programs, and counts how they agree. It fetches nothing, and skips what would.
package main

import (
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/build/helm"
	"github.com/precast-run/precast/internal/build/kustomize"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/tree"
	"github.com/precast-run/precast/internal/core/worker"
)

var cluster = &helm.Cluster{Kubernetes: generators.DefaultKubernetes + ".0"}

func main() {
	if worker.Serve(os.Args[1:]) {
		return
	}
	counts := map[string]int{}
	for _, dir := range os.Args[1:] {
		if err := compareAll(dir, counts); err != nil {
			log.Fatal(err)
		}
	}
	for _, verdict := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("%5d %s\n", counts[verdict], verdict)
	}
}

func compareAll(dir string, counts map[string]int) error {
	files, err := tree.Disk(dir)
	if err != nil {
		return err
	}
	charts := helm.NewEngine(helm.Config{Tree: files})
	builder := kustomize.NewBuilder(files, charts)
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var b build
		switch folder := path.Dir(name); {
		case entry.Name() == "kustomization.yaml":
			b = buildKustomization(builder, folder)
		case entry.Name() == "Chart.yaml" && !files.Has(folder+"/../../Chart.yaml"):
			b = buildChart(charts, folder)
		default:
			return nil
		}
		verdict := b.command[0] + ": " + b.verdict(dir)
		counts[verdict]++
		fmt.Printf("%s: %s\n", verdict, path.Join(dir, name))
		for _, f := range b.findings.Merged() {
			fmt.Printf("\t%s: %s: %s [%s]\n", f.Location, f.Severity, f.Message, f.Rule)
		}
		return nil
	})
}

// build is what precast gave, with the command that should give the same.
type build struct {
	objects  []*document.Node
	findings finding.List
	command  []string
}

func buildKustomization(builder *kustomize.Builder, folder string) build {
	b := build{command: []string{"kustomize", "build", "--enable-helm", "./" + folder}}
	k, findings := builder.Load(folder, finding.StartOf(folder), kustomize.Options{IsStock: true, IsRestricted: true})
	if b.findings = findings; k != nil {
		b.objects, findings = builder.Build(k, cluster, "default")
		b.findings = append(b.findings, findings...)
	}
	return b
}

func buildChart(charts *helm.Engine, folder string) build {
	b := build{command: []string{
		"helm", "template", "web", "./" + folder, "--namespace", "shop", "--include-crds",
		"--kube-version", cluster.Kubernetes, "--api-versions", strings.Join(cluster.APIVersions(), ","),
	}}
	release := &helm.Release{Values: document.Overlay(), At: finding.StartOf(folder), Options: helm.Options{
		Name: "web", Namespace: "shop", Hooks: helm.PrintHooks, EmptyLookups: true,
		// The program claims these whatever the cluster.
		APIVersions: common.DefaultVersionSet,
	}}
	if release.Chart, b.findings = charts.Open(helm.Source{Path: folder}, release.At); release.Chart != nil {
		output, findings := charts.Render(release, cluster)
		b.objects, b.findings = output.Objects, append(b.findings, findings...)
	}
	return b
}

func (b build) verdict(dir string) string {
	for _, f := range b.findings {
		if strings.HasSuffix(f.Rule, "/not-locked") {
			return "skipped, needs something remote"
		}
	}
	want, err := b.runProgram(dir)
	switch {
	case err != nil && b.findings.HasErrors():
		return "both refuse"
	case err != nil:
		return "ONLY THE PROGRAM REFUSES"
	case b.findings.HasErrors():
		first := slices.IndexFunc(b.findings, func(f finding.Finding) bool { return f.Severity == finding.Error })
		return "only precast refuses, with " + b.findings[first].Rule
	case !slices.Equal(canonical(want), canonical(b.objects)):
		return "OTHER OBJECTS"
	}
	return "the same objects"
}

func (b build) runProgram(dir string) ([]*document.Node, error) {
	cmd := exec.Command(b.command[0], b.command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "KUBECONFIG="+os.DevNull)
	output, err := cmd.Output()
	documents, _ := document.ParseLoosely("", output)
	documents, _ = manifest.Flatten(documents...)
	return documents, err
}

func canonical(documents []*document.Node) []string {
	texts := make([]string, len(documents))
	for i, doc := range documents {
		texts[i] = string(object.New(doc.Content(), doc).YAML())
	}
	return slices.Sorted(slices.Values(texts))
}
