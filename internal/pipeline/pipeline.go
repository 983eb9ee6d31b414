// Package pipeline runs the stages in order: it renders a project's clusters,
// checks them against policies, and plans the files that hold them.
package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/emit/delivery"
	"github.com/precast-run/precast/internal/emit/golden"
	"github.com/precast-run/precast/internal/emit/output"
	"github.com/precast-run/precast/internal/emit/overlay"
	"github.com/precast-run/precast/internal/load/project"
	"github.com/precast-run/precast/internal/render"
)

// Options says what to render.
type Options struct {
	// Dir is the project's folder.
	Dir string
	// Clusters limits the render to some clusters. Empty means all.
	Clusters []string
	// Shard limits the render to a part of the fleet. The zero value means all of it.
	Shard Shard
	// ReadOnly says that the plan will not be applied, so it may change any base.
	ReadOnly bool
	// Base is the Git ref of the previous state. Empty means HEAD, or else the disk.
	Base string
	// Progress, if set, is called after each cluster, one call at a time.
	Progress func(done, total int)
}

// Result is a render that has not been written. Other runs in the project wait until it is closed.
type Result struct {
	Findings finding.List
	// Plan is nil when there are errors.
	Plan *output.Plan
	// Clusters names the clusters that were rendered.
	Clusters []string

	tree *output.Tree
}

// Close lets other runs go on.
func (r *Result) Close() {
	if r.tree != nil {
		r.tree.Close()
	}
}

// Open reads the project in a folder, with its inputs. The renderer is nil if
// the findings leave nothing to go on with.
func Open(dir string) (*render.Renderer, finding.List, error) {
	p, findings, err := project.Load(dir)
	if p == nil {
		return nil, findings, err
	}
	renderer, more := render.New(p)
	return renderer, append(findings, more...), nil
}

// Run renders a project in memory. Mistakes in it are findings; an error is a
// fault of the options or the environment.
func Run(ctx context.Context, options Options) (*Result, error) {
	renderer, findings, err := Open(options.Dir)
	if renderer == nil {
		return &Result{Findings: findings}, err
	}
	r := &run{Result: &Result{Findings: findings}, options: options, renderer: renderer, files: map[string][]byte{}}
	if r.Clusters, err = selectClusters(renderer, options); err != nil {
		return nil, err
	}
	if r.tree, err = output.Open(ctx, renderer.Project); err != nil {
		return nil, err
	}
	if err = r.render(ctx); err == nil && !r.Findings.HasErrors() {
		err = r.plan(ctx)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r.Result, nil
}

func selectClusters(renderer *render.Renderer, options Options) ([]string, error) {
	all := renderer.ClusterNames()
	if len(options.Clusters) == 0 {
		return options.Shard.of(all), nil
	}
	for _, name := range options.Clusters {
		if _, exists := renderer.Project.Fleet[name]; !exists {
			return nil, fmt.Errorf("the project has no cluster %q. %sIts clusters are %s", name, finding.DidYouMean(name, all), finding.Abbreviate(all, 12))
		}
	}
	return options.Shard.of(slices.Compact(slices.Sorted(slices.Values(options.Clusters)))), nil
}

type run struct {
	*Result
	options  Options
	renderer *render.Renderer
	// bases holds the base of each app that this run concerns.
	bases map[string][]*object.Object

	mutex sync.Mutex
	files map[string][]byte
	done  int
}

func (r *run) isPartial() bool {
	return len(r.options.Clusters) > 0 || r.options.Shard.Count > 1
}

// ownsRemainder reports whether this run answers for the files of no cluster of
// the project, such as a removed cluster's. Among shards, the first does.
func (r *run) ownsRemainder() bool {
	return len(r.options.Clusters) == 0 && r.options.Shard.Index <= 1
}

func (r *run) render(ctx context.Context) error {
	previous, err := golden.OpenPrevious(ctx, r.renderer.Project, r.options.Base, func(name string) ([]byte, error) {
		return r.tree.Read(output.Golden + name)
	})
	if err != nil {
		return err
	}
	if r.options.Base != "" && previous.IsEmpty() {
		r.Findings = append(r.Findings, finding.NewWarning("golden/no-previous-state", r.renderer.Project.Node.Locate("spec.output.golden"),
			fmt.Sprintf("%s has no golden files here, so every object counts as new and no change is checked", r.options.Base),
			"That is right for a new project. If the project has moved, commit the move on its own first."))
	}
	policies, findings := newPolicies(r.renderer)
	r.Findings = append(r.Findings, findings...)
	r.addBases()
	if err := r.addFleetDelivery(); err != nil {
		return err
	}

	findings, err = r.renderer.Each(ctx, r.Clusters, func(c *render.Cluster) error {
		defer r.advance()
		annotateForDelivery(r.renderer.Project, c.Objects)
		before, findings, err := previous.Objects(c.Name, c.Objects)
		if err != nil {
			return err
		}
		c.Findings = append(c.Findings, findings...)
		c.Findings = slices.Concat(c.Findings, policies.check(ctx, c, before), c.CheckUpdate(before))
		if !c.Findings.HasErrors() {
			r.addCluster(c)
		}
		return nil
	})
	r.Findings = append(r.Findings, findings...)
	if !r.isPartial() && !r.Findings.HasErrors() {
		r.Findings = append(r.Findings, policies.unusedWaivers()...)
	}
	return err
}

func (r *run) addBases() {
	r.bases = map[string][]*object.Object{}
	for _, app := range r.renderer.Project.Apps {
		if r.ownsRemainder() || slices.ContainsFunc(app.Placement, r.isSelected) {
			r.bases[app.Name] = r.renderer.Base(app.Name)
			annotateForDelivery(r.renderer.Project, r.bases[app.Name])
			r.add(output.Overlays, overlay.Base(app.Name, r.bases[app.Name]))
		}
	}
}

func (r *run) isSelected(cluster string) bool {
	_, selected := slices.BinarySearch(r.Clusters, cluster)
	return selected
}

func (r *run) addCluster(c *render.Cluster) {
	apps, deployed := r.renderer.AppsOn(c.Name), golden.Deployed(c.Objects)
	bases := map[string][]*object.Object{}
	for _, app := range apps {
		bases[app] = r.bases[app]
	}
	r.add(output.Overlays, overlay.Cluster(c.Name, deployed, bases))
	r.add(output.Overlays, delivery.ClusterFiles(r.renderer.Project, c.Name, apps, deployed))
	r.add(output.Golden, golden.Files(c.Name, c.Objects))
}

func (r *run) add(folder string, files map[string][]byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for name, content := range files {
		r.files[folder+name] = content
	}
}

func (r *run) advance() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.done++
	if r.options.Progress != nil {
		r.options.Progress(r.done, len(r.Clusters))
	}
}
