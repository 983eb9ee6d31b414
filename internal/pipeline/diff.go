package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/emit/gittree"
	"github.com/precast-run/precast/internal/emit/golden"
	"github.com/precast-run/precast/internal/load/project"
	"github.com/precast-run/precast/internal/pipeline/diff"
	"github.com/precast-run/precast/internal/render"
)

// Difference is how a render differs from the golden files at a Git ref.
type Difference struct {
	Findings finding.List
	// Report is nil when there are errors, as the objects that they keep from rendering would look removed.
	Report *diff.Report

	project *project.Project
	// earlier names the clusters at the ref, in order.
	earlier []string
}

// Diff compares a project's render, in memory, with its golden files at a ref.
// It runs no policies: a reviewer must be able to see a change that they deny.
func Diff(ctx context.Context, options Options) (*Difference, error) {
	renderer, findings, err := Open(options.Dir)
	d := &Difference{Findings: findings}
	if renderer == nil {
		return d, err
	}
	d.project = renderer.Project
	r := &run{Result: &Result{}, options: options, renderer: renderer}
	if r.Clusters, err = selectClusters(renderer, options); err != nil {
		return nil, err
	}
	previous, err := golden.OpenPrevious(ctx, d.project, options.Base, nil)
	if err != nil {
		return nil, err
	}
	d.earlier = previous.Clusters()

	base := cmp.Or(options.Base, "HEAD")
	before, err := projectAt(ctx, d.project.Root, base)
	if err != nil {
		return nil, err
	}

	fleet := diff.NewFleet()
	fleet.Renamed = renamedApps(before, d.project)
	if err := d.compare(ctx, r, previous, fleet); err != nil || d.Findings.HasErrors() {
		return d, err
	}
	d.Report = fleet.Report(base, r.waivers())
	if r.ownsRemainder() {
		// No golden file shows a promotion, a rollback, or pruning being turned on.
		d.Report.Delivery = diff.Fields("spec.delivery", object.Map(before, "spec", "delivery"), object.Map(d.project.Node.Value(), "spec", "delivery"))
	}
	return d, nil
}

func (d *Difference) compare(ctx context.Context, r *run, previous *golden.Previous, fleet *diff.Fleet) error {
	findings, err := r.renderer.Each(ctx, r.Clusters, func(c *render.Cluster) error {
		defer r.advance()
		annotateForDelivery(d.project, c.Objects)
		before, findings, err := previous.Objects(c.Name, c.Objects)
		c.Findings = append(c.Findings, findings...)
		action := diff.Changed
		if _, known := slices.BinarySearch(d.earlier, c.Name); !known && len(before) == 0 {
			action = diff.Added
		}
		fleet.Compare(c.Name, action, golden.Deployed(before), golden.Deployed(c.Objects))
		return err
	})
	if d.Findings = append(d.Findings, findings...); err != nil || !r.ownsRemainder() {
		return err
	}
	for _, name := range d.earlier {
		if _, kept := d.project.Fleet[name]; kept {
			continue
		}
		before, findings, err := previous.Objects(name, nil)
		if err != nil {
			return err
		}
		d.Findings = append(d.Findings, findings.On(name)...)
		fleet.Compare(name, diff.Removed, golden.Deployed(before), nil)
	}
	return nil
}

// waivers returns the project's waivers that hold on any of the run's clusters.
func (r *run) waivers() (waivers []diff.Waiver) {
	for _, w := range r.renderer.Project.Waivers {
		if clusters := slices.DeleteFunc(slices.Clone(w.Selected), func(name string) bool { return !r.isSelected(name) }); len(clusters) > 0 {
			at := w.Locate("")
			waivers = append(waivers, diff.Waiver{
				Rule: w.Rule, Object: w.Object, Reason: w.Reason, Clusters: clusters, Source: fmt.Sprintf("%s:%d", at.File, at.Line),
			})
		}
	}
	return waivers
}

// projectAt returns the content of the project file at a ref, or nil if it has none.
func projectAt(ctx context.Context, root, ref string) (content any, err error) {
	commit, err := gittree.Resolve(ctx, root, ref)
	if err != nil {
		return nil, err
	}
	files, err := commit.Read(ctx, project.FileName, func(string) bool { return true })
	if documents, _ := document.Parse(project.FileName, document.Decode(files[project.FileName])); len(documents) > 0 {
		content = documents[0].Value()
	}
	return content, err
}

// renamedApps tells the apps whose Application or Kustomization is new. It is nil unless the old ones prune.
func renamedApps(before any, p *project.Project) func(app string) bool {
	if p.Delivery == nil || object.Get(before, "spec", "delivery", "prune") != true {
		return nil
	}
	known := map[string]bool{}
	if object.Text(before, "metadata", "name") == p.Name {
		// The shared objects belong to no app.
		known[""] = true
		for _, app := range object.List(before, "spec", "apps") {
			known[object.Text(app, "name")] = true
		}
	}
	return func(app string) bool { return !known[app] }
}

// Unexpected returns the changed clusters that a selector leaves out. The selector is
// a list of names or a label selector. A removed cluster has no labels, and must be named.
func (d *Difference) Unexpected(selector string) ([]string, error) {
	known := slices.Concat(slices.Sorted(maps.Keys(d.project.Fleet)), d.earlier)
	expected := strings.Split(selector, ",")
	if i := slices.IndexFunc(expected, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
		byLabel, err := labels.Parse(selector)
		if err != nil {
			return nil, fmt.Errorf("%q is neither a list of the project's clusters nor a label selector such as env=staging: %w", selector, err)
		}
		suggestion := finding.DidYouMean(expected[i], known)
		expected = nil
		for name, cluster := range d.project.Fleet {
			if byLabel.Matches(labels.Set(cluster.Labels)) {
				expected = append(expected, name)
			}
		}
		if expected == nil {
			return nil, fmt.Errorf("%q matches no cluster. %sWrite clusters' names, or a label selector such as env=staging", selector, suggestion)
		}
	}
	return slices.DeleteFunc(slices.Clone(d.Report.Clusters.Changed), func(name string) bool { return slices.Contains(expected, name) }), nil
}
