package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/precast-run/precast/internal/build/kinds"
	"github.com/precast-run/precast/internal/build/render"
	"github.com/precast-run/precast/internal/check"
	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/kubernetes"
	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/unknown"
	"github.com/precast-run/precast/internal/emit/output"
)

// Result is a checked fleet, whose files have not been written. Other runs in the project wait until it is closed.
type Result struct {
	*Loop
	// Plan is nil when there are errors, and for a source that has no output.
	Plan *output.Plan
	// Objects holds what is deployed to each cluster of such a source. It is incomplete if there are errors.
	Objects map[string][]*object.Object
	// ObjectCount is their number, with the predicted ones.
	ObjectCount int
	// Reused counts the clusters that the cache spared.
	Reused int

	// visit checks a cluster.
	visit func(context.Context, *Cluster) error
	// emitter is nil for a source that has no output.
	emitter *emitter
}

func newResult(l *Loop) *Result {
	r := &Result{Loop: l, Objects: map[string][]*object.Object{}}
	r.visit = func(ctx context.Context, c *Cluster) error {
		r.check(ctx, c)
		return nil
	}
	return r
}

// Drift returns an error for each generated file that is out of date.
func (r *Result) Drift() (findings finding.List) {
	if r.Plan == nil {
		return nil
	}
	for _, change := range r.Plan.Changes {
		findings = append(findings, change.Finding())
	}
	return findings
}

// HasOutput reports whether the source has generated files.
func (r *Result) HasOutput() bool {
	return r.emitter != nil
}

// Close lets other runs go on.
func (r *Result) Close() {
	r.Loop.Close()
	if r.emitter != nil {
		r.emitter.disk.Close()
	}
}

// Run builds a source in memory, checks each cluster as a change from its previous state, and plans a project's files.
func Run(ctx context.Context, options Options) (*Result, error) {
	// Loading these takes as long as starting a worker or reading a large project, and needs nothing of either.
	go kubernetes.LoadApplySchemas()
	l, err := Open(options)
	if err != nil {
		return nil, err
	}
	r := newResult(l)
	if l.Fleet == nil {
		return r, nil
	}
	if err := r.run(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Result) run(ctx context.Context) error {
	if err := r.openOutput(ctx); err != nil {
		return err
	}
	if err := r.offerBase(ctx); err != nil {
		return err
	}
	if err := r.follow(ctx); err != nil {
		return err
	}
	return r.checkAll(ctx)
}

func (r *Result) openOutput(ctx context.Context) (err error) {
	if r.Project != nil && !r.isOnlyFollowed() {
		r.emitter, err = newEmitter(ctx, r.Loop)
	}
	return err
}

// checkAll comes once the base is open, and the entry paths are followed.
func (r *Result) checkAll(ctx context.Context) (err error) {
	r.warnOfNewProject()
	var findings finding.List
	if r.checker, findings, err = r.Checker(ctx); err != nil {
		return err
	}
	findings, waiversUsed := r.waivers.Apply("", findings)
	r.Findings = append(r.Findings, findings...)
	if r.emitter != nil {
		err = r.checkAndEmit(ctx)
	} else {
		err = r.Each(ctx, func(c *Cluster) error { return r.checkAndKeep(ctx, c) })
	}
	if err != nil || r.Findings.HasErrors() {
		return err
	}
	if !r.isPartial() {
		for _, outcome := range r.outcomes {
			waiversUsed = append(waiversUsed, outcome.Waivers...)
		}
		r.Findings = slices.Concat(r.Findings, r.waivers.Unused(waiversUsed), r.Renderer.UnreadValues(r.usage()))
	}
	if r.emitter != nil {
		r.Plan, err = r.emitter.plan(ctx)
	}
	return err
}

func (r *Result) warnOfNewProject() {
	if r.Project == nil || r.options.Base == "" || !r.previous.isNew() {
		return
	}
	r.Findings = append(r.Findings, finding.NewWarning(ruleNoPreviousState, r.Project.Node.Locate("spec.output.golden"),
		fmt.Sprintf("%s has no golden files here, and no project, "+
			"so every object counts as new and no change is checked", r.options.Base),
		"That is right for a new project. Otherwise, name another base."))
}

func checkConfig(renderer *render.Renderer) check.Config {
	fleet := renderer.Fleet
	config := check.Config{
		Tree: fleet.Tree, Policies: fleet.Policies, Catalog: renderer.Declared, IsFragment: fleet.IsFragment,
		IsFollowed: fleet.Follows(),
		User:       admission.User{Name: fleet.Admission.User, Groups: fleet.Admission.Groups},
	}
	if fleet.ForcesNamespace {
		config.ForcedNamespace = fleet.Namespace
	}
	if fleet.Delivery.Tool != "" {
		config.External = append(config.External, object.ID{Kind: "Namespace", Name: fleet.Delivery.Namespace})
	}
	for _, o := range fleet.External.Objects {
		config.External = append(config.External, object.ID{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name})
	}
	return config
}

func (r *Result) checkAndKeep(ctx context.Context, c *Cluster) error {
	if err := r.visit(ctx, c); err != nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.Objects[c.Name] = c.After.Deployed()
	r.ObjectCount += len(c.Objects)
	return nil
}

func (r *Result) checkAndEmit(ctx context.Context) error {
	reuse := r.openCache()
	if err := r.emitter.addShared(ctx); err != nil {
		return err
	}
	var err error
	if r.Reused, err = reuse.restore(ctx); err != nil {
		return err
	}
	// The commits of pinned revisions are read until this ends.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	err = r.Each(ctx, func(c *Cluster) error {
		err := r.visit(ctx, c)
		if c.After != nil && r.followed[c.Name] == nil && !c.Findings.HasErrors() {
			reuse.remember(c, r.emitter.addCluster(c))
		}
		return err
	})
	if err == nil {
		reuse.save()
	}
	return err
}

func (r *Result) check(ctx context.Context, c *Cluster) {
	var findings finding.List
	// After an error some objects are missing, which would look like broken references.
	if r.followed[c.Name] != nil {
		findings = oncePerLine(aboutWhatIsKnown(r.checker.Run(ctx, c.Before, c.After), c.After))
	} else if !c.Findings.HasErrors() {
		findings = r.checker.Run(ctx, c.Before, c.After)
		for _, outside := range c.Outside {
			findings = append(findings, r.checker.RunOutside(ctx, outside)...)
		}
		if r.Fleet.Delivery.PostBuild != nil {
			findings = unknown.Spare(findings, c.After.All())
		}
		findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
			return isSuperseded(f, c.Findings)
		})
	}
	for i, f := range findings {
		if f.Rule == admission.RuleFeatureGate && c.After != nil {
			findings[i].Location = r.Fleet.Clusters[c.Name].Locate("featureGates")
		}
	}
	findings = append(findings, r.checkHeldBack(ctx, c)...)
	if r.Fleet.IsFragment && !r.Fleet.Follows() {
		findings = append(findings, warnOfUnfollowed(c)...)
	}
	r.addWaivable(c, append(findings, r.Renderer.CheckKinds(c.Cluster, c.Before.All())...))
}

// isSuperseded reports whether a generator has said more about the same field.
func isSuperseded(f finding.Finding, earlier finding.List) bool {
	return f.Path != "" && slices.ContainsFunc(earlier, func(other finding.Finding) bool {
		_, within := fieldpath.CutPrefix(other.Path, f.Path)
		return other.File == f.File && within && kinds.Supersedes(other.Rule, f.Rule)
	})
}
