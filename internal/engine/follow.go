package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/build/render"
	"github.com/precast-run/precast/internal/build/spec"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/snapshot"
	"github.com/precast-run/precast/internal/core/unknown"
	"github.com/precast-run/precast/internal/core/worker"
	"github.com/precast-run/precast/internal/engine/base"
	"github.com/precast-run/precast/internal/source/argocd"
	"github.com/precast-run/precast/internal/source/flux"
	"github.com/precast-run/precast/internal/source/follow"
)

// followers are the delivery tools whose objects are followed. To add one, add it here.
var followers = []follow.Follower{argocd.Follower{}, flux.Follower{}}

// builder gives a cluster as its delivery tool gets it.
type builder interface {
	build(name string) (*render.Cluster, *snapshot.Snapshot)
}

// rendered builds a cluster from its apps.
type rendered struct {
	*render.Renderer
}

func (r rendered) build(name string) (*render.Cluster, *snapshot.Snapshot) {
	c := r.Build(name)
	annotate(r.Fleet.Delivery.Policy, c.Objects)
	s := r.Snapshot(c)
	if r.Fleet.Delivery.Tool == generators.Flux {
		var findings finding.List
		s.Objects, findings = flux.Substitute(r.Fleet, s.Objects)
		c.Findings = append(c.Findings, findings...)
	}
	return c, s
}

// followed holds the clusters that entry paths lead to. They are built together, since a unit may fill any.
type followed follow.Clusters

func (f followed) build(name string) (*render.Cluster, *snapshot.Snapshot) {
	c := f[name]
	return &render.Cluster{Cluster: c.Cluster, Objects: c.Objects, Findings: slices.Clone(c.Findings)}, c.Snapshot
}

// builderOf returns what builds a cluster.
func (f followed) builderOf(name string, renderer *render.Renderer) builder {
	if f[name] != nil {
		return f
	}
	return rendered{renderer}
}

// join adds to a fleet the clusters that only units name.
func (f followed) join(fleet *spec.Fleet) {
	fleet.Clusters = maps.Clone(fleet.Clusters)
	for name, c := range f {
		fleet.Clusters[name] = c.Facts
	}
}

// follow walks the entry paths of both states. It must come after the base is opened, and before the loop.
func (l *Loop) follow(ctx context.Context) error {
	if !l.Fleet.Follows() {
		return nil
	}
	worker.Start()
	session, err := follow.NewSession(ctx, l.Fleet.Tree.Dir(), l.options.Follow, l.targetBranches(), followers...)
	if err != nil {
		return err
	}
	defer session.Close()
	if l.previous != nil {
		if l.followed, err = l.previous.follow(ctx, session); err != nil {
			return err
		}
	}
	if l.followed == nil {
		clusters, err := session.Walk(ctx, l.Fleet, l.Renderer.Catalog)
		if err != nil {
			return err
		}
		l.followed = followed(clusters)
	}
	for _, name := range slices.Sorted(maps.Keys(l.followed)) {
		l.admit(name)
	}
	l.followed.join(l.Fleet)
	if l.previous != nil {
		l.previous.findRemovedDestinations()
	}
	return nil
}

// admit makes a followed cluster part of the run, if no list or shard of the fleet could have named it.
func (l *Loop) admit(name string) {
	if l.Fleet.Clusters[name] == nil && l.ownsRemainder() {
		l.Clusters = slices.Sorted(slices.Values(append(l.Clusters, name)))
	}
	if apps := l.Renderer.AppsOn(name); len(apps) > 0 {
		l.Findings = append(l.Findings, finding.NewError("project/invalid", l.Fleet.Clusters[name].Locate("name"),
			fmt.Sprintf("a followed unit deploys to the cluster %s, which has the app %s too", name, apps[0]),
			"Keep the project's apps off the clusters that are followed."))
	}
}

// targetBranches names the branches that the change is meant for.
func (l *Loop) targetBranches() []string {
	given := strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(l.options.Base, "HEAD"), "..."), "origin/")
	if l.options.Getenv == nil {
		return []string{given}
	}
	return append(base.TargetBranches(l.options.Getenv), given)
}

// follow walks the base. If the change touches nothing that this has read, it returns the result for both states.
func (p *previous) follow(ctx context.Context, session *follow.Session) (followed, error) {
	earlier := p.earlier()
	if earlier.fleet == nil || !earlier.fleet.Follows() {
		return nil, nil
	}
	renderer, _ := earlier.renderer()
	clusters, err := session.WalkBase(ctx, earlier.fleet, renderer.Catalog)
	if err != nil {
		return nil, err
	}
	hasSameEntries := earlier.project == nil && maps.EqualFunc(earlier.fleet.Clusters, p.current.Clusters,
		func(a, b *spec.Cluster) bool { return slices.Equal(a.Follow, b.Follow) })
	earlier.followed = followed(clusters)
	earlier.followed.join(earlier.fleet)
	if hasSameEntries && p.current.Tree.StillServes(earlier.fleet.Tree.Served()) {
		return earlier.followed, nil
	}
	return nil, nil
}

// findRemovedDestinations counts the followed clusters of both states, which no golden file or entry may show.
func (p *previous) findRemovedDestinations() {
	names := slices.AppendSeq(p.removed, maps.Keys(p.earlier().followed))
	names = slices.DeleteFunc(names, func(name string) bool { return p.current.Clusters[name] != nil })
	p.removed = slices.Compact(slices.Sorted(slices.Values(names)))
}

// NotFollowed returns the units of the run's clusters that are beyond reach, cluster by cluster.
func (l *Loop) NotFollowed() (units []*snapshot.Unit) {
	for _, name := range slices.Sorted(maps.Keys(l.followed)) {
		for _, unit := range l.followed[name].Units {
			if unit.NotFollowed != "" && l.isSelected(name) {
				units = append(units, unit)
			}
		}
	}
	return units
}

// warnOfUnfollowed is for paths that are not followed, and hold an object that could be.
func warnOfUnfollowed(c *Cluster) finding.List {
	for _, o := range c.Objects {
		if slices.ContainsFunc(followers, func(f follow.Follower) bool { return f.Defines(o) }) {
			f := o.Warning(follow.RuleNotFollowed, "kind",
				"what it applies is not checked, since -f and -k do not follow",
				"Pass the entry path with --follow. Other such objects get no warning of their own.")
			f.Topic = "paths"
			return finding.List{f}
		}
	}
	return nil
}

// isOnlyFollowed reports whether the source has entry paths and no apps, and so no generated files.
func (l *Loop) isOnlyFollowed() bool {
	return l.Fleet.Follows() && len(l.Fleet.Apps) == 0
}

// aboutWhatIsKnown leaves out the findings about unknown values, and about objects that an incomplete unit may have.
func aboutWhatIsKnown(findings finding.List, s *snapshot.Snapshot) finding.List {
	isComplete := s.IsComplete()
	return slices.DeleteFunc(unknown.Spare(findings, s.Objects), func(f finding.Finding) bool {
		return !isComplete && f.Rule == "kubernetes/missing-dependency"
	})
}

// oncePerLine makes one finding of those that say the same of one line, which many units may reach.
func oncePerLine(findings finding.List) finding.List {
	for i, f := range findings {
		said, isAboutObject := strings.CutPrefix(f.Message, object.ID(f.About).String())
		if isAboutObject && f.Topic == "" {
			findings[i].Topic = fmt.Sprint(f.Location.String(), f.Template, f.Severity, said)
		}
	}
	return findings
}
