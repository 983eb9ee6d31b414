package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/precast-run/precast/internal/check"
	"github.com/precast-run/precast/internal/check/kubernetes"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/diff"
)

// Reviewed is a change that has been both checked and compared. Its findings lack the warnings that the base has too.
type Reviewed struct {
	*Difference
	// OldWarnings are those that the base has too.
	OldWarnings finding.List
	// Versions are those of the images and charts that change.
	Versions []diff.Version
	// Apps leads from an object, an input or a unit's definition to its app or unit.
	Apps map[object.ID]string
}

// Review is [Run] and [Diff] in one pass over the clusters. It writes nothing.
func Review(ctx context.Context, options Options) (*Reviewed, error) {
	go kubernetes.LoadApplySchemas()
	options.ReadOnly = true
	l, err := Open(options)
	if err != nil {
		return nil, err
	}
	v := &Reviewed{Difference: &Difference{Loop: l, comparison: diff.NewComparison()}, Apps: map[object.ID]string{}}
	if l.Fleet == nil {
		return v, nil
	}
	v.comparison.CollectsVersions = true
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := newResult(l)
	defer r.Close()
	if err := v.run(ctx, r); err != nil {
		return nil, err
	}
	return v, nil
}

func (v *Reviewed) run(ctx context.Context, r *Result) error {
	if err := r.openOutput(ctx); err != nil {
		return err
	}
	openBase := v.offerBase
	if v.options.IsGate {
		openBase = v.requireBase
	}
	if err := openBase(ctx); err != nil {
		return err
	}
	if v.previous == nil || v.previous.base == nil {
		return v.checkAlone(ctx, r)
	}
	return v.checkAndCompare(ctx, r)
}

// checkAlone is for files that have no history.
func (v *Reviewed) checkAlone(ctx context.Context, r *Result) error {
	if err := v.follow(ctx); err != nil {
		return err
	}
	err := r.checkAll(ctx)
	v.Findings, v.Uncompared = append(v.Findings, asOneError(r.Drift())...), v.Clusters
	return err
}

func (v *Reviewed) checkAndCompare(ctx context.Context, r *Result) error {
	if err := v.prepare(ctx); err != nil {
		return err
	}
	// Only an error of the build keeps objects out. One that a check finds hides nothing.
	isBuilt := !slices.ContainsFunc(v.Findings, keepsFromComparing)
	r.visit = func(ctx context.Context, c *Cluster) error {
		hasFailed := slices.ContainsFunc(c.Findings, keepsFromComparing)
		r.check(ctx, c)
		err := v.compare(ctx, c)
		v.mutex.Lock()
		defer v.mutex.Unlock()
		isBuilt = isBuilt && !hasFailed
		v.addApps(c)
		return err
	}
	if err := r.checkAll(ctx); err != nil {
		return err
	}
	if err := v.refuseEmptyGate(ctx); err != nil {
		return err
	}
	// With no gate the run goes on, but it must not call safe a change that it has not seen.
	isEmpty, err := v.previous.base.IsComparedWithItself(ctx, v.hasRead())
	if err != nil {
		return err
	}
	if isEmpty {
		v.Uncompared = slices.Clone(v.Clusters)
	}
	if isBuilt {
		v.report()
		v.Versions = v.comparison.Versions()
		if earlier := v.previous.earlier().fleet; earlier != nil {
			v.Versions = append(v.Versions, diff.LockedCharts(earlier.Lock, v.Fleet.Lock)...)
		}
	}
	v.Findings = append(v.Findings, asOneError(r.Drift())...)
	return v.setOldWarningsApart(ctx, r.checker)
}

// asOneError keeps a render that was forgotten from burying the rest of a review under an error for each file.
func asOneError(drift finding.List) finding.List {
	if len(drift) < 2 {
		return drift
	}
	first := drift[0]
	first.Message = fmt.Sprintf("%d generated files are out of date, and `precast check` lists them\n%s",
		len(drift), first.Message)
	return finding.List{first}
}

// addApps keeps the first name in order where clusters disagree, so that the result is the same in every run.
func (v *Reviewed) addApps(c *Cluster) {
	apps := map[object.ID]string{}
	for _, in := range c.Inputs {
		apps[in.ID] = in.App
	}
	for _, o := range slices.Concat(c.Before.All(), c.After.All()) {
		apps[o.ID] = o.Unit
	}
	for _, unit := range slices.Concat(c.Before.FollowedUnits(), c.After.FollowedUnits()) {
		apps[unit.Definition.ID] = unit.Name
	}
	for id, app := range apps {
		if known := v.Apps[id]; known == "" || app != "" && app < known {
			v.Apps[id] = app
		}
	}
}

// sameWarning leaves out the line, which any edit above it moves.
type sameWarning struct {
	rule, file, message, cluster string
}

func sameWarningAs(f finding.Finding) sameWarning {
	key := sameWarning{rule: f.Rule, file: f.File, message: f.Message}
	if len(f.Clusters) > 0 {
		key.cluster = f.Clusters[0]
	}
	return key
}

func (v *Reviewed) setOldWarningsApart(ctx context.Context, current *check.Checker) error {
	if v.Findings.Count(finding.Warning) == 0 || v.previous.earlier().fleet == nil {
		return nil
	}
	atBase, err := v.checkBase(ctx, current)
	if err != nil {
		return err
	}
	counts := map[sameWarning]int{}
	for _, f := range atBase {
		counts[sameWarningAs(f)]++
	}
	var added finding.List
	for _, f := range v.Findings {
		if key := sameWarningAs(f); !f.IsError() && counts[key] > 0 {
			counts[key]--
			v.OldWarnings = append(v.OldWarnings, f)
		} else {
			added = append(added, f)
		}
	}
	v.Findings = added
	return nil
}

// checkBase returns what a check of the base would have found, with its own policies and waivers.
func (v *Reviewed) checkBase(ctx context.Context, current *check.Checker) (finding.List, error) {
	earlier := v.previous.earlier()
	renderer, findings := earlier.renderer()
	l := newLoop(earlier.fleet, renderer)
	defer l.Close()
	l.Findings, l.followed = slices.Concat(earlier.findings, findings), earlier.followed
	l.options = Options{Follow: v.options.Follow, Clusters: v.options.Clusters, Shard: v.options.Shard}
	l.options.Follow.Progress = nil
	if v.isPartial() {
		l.Clusters = slices.DeleteFunc(l.Clusters, func(name string) bool { return !v.isSelected(name) })
	}
	l.sibling = current
	r := newResult(l)
	r.visit = func(ctx context.Context, c *Cluster) error {
		// An object that the change leaves alone then gets the answer that it has just had.
		c.Before = c.After
		r.check(ctx, c)
		return nil
	}
	err := r.checkAll(ctx)
	return r.Findings, err
}
