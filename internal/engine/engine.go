// Package engine is the one loop of every command: it builds each of a source's
// clusters, sets it beside its previous state, and hands both to the command.
package engine

import (
	"slices"
	"sync"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/build/render"
	"github.com/precast-run/precast/internal/build/spec"
	"github.com/precast-run/precast/internal/check"
	"github.com/precast-run/precast/internal/check/waiver"
	"github.com/precast-run/precast/internal/core/apply"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/snapshot"
	"github.com/precast-run/precast/internal/core/worker"
	"github.com/precast-run/precast/internal/engine/cache"
	"github.com/precast-run/precast/internal/report/mask"
	"github.com/precast-run/precast/internal/source"
	"github.com/precast-run/precast/internal/source/follow"
	"github.com/precast-run/precast/internal/source/project"
)

// Options says what a run is about.
type Options struct {
	// Source is nil for the project in Dir.
	Source source.Source
	Dir    string
	// Clusters limits the run to some clusters. Empty means all.
	Clusters []string
	// Shard limits the run to a part of the fleet. The zero value means all of it.
	Shard Shard
	// Base is the Git ref of the previous state. If it is empty, the engine chooses one.
	Base string
	// Getenv tells the engine of the CI service. Nil means none.
	Getenv func(string) string
	// Progress, if set, is called after each cluster, one call at a time.
	Progress func(done, total int)
	// Masker, if set, is shown what the run builds, so that it knows what to keep out of the reports.
	Masker *mask.Masker

	// Follow says where the sources of followed clusters may come from.
	Follow follow.Options

	// ReadOnly says that the plan will not be applied, so it may change any base.
	ReadOnly bool
	// Cache, if set, is a folder in which clusters are remembered from one run to the next.
	Cache string

	// App limits a diff to one app. Empty means all.
	App string
	// IsGate says that a diff decides whether a change passes, so that it must have something to compare with.
	IsGate bool
}

// Loop is a source that has been opened. It must be closed.
type Loop struct {
	// Fleet is nil if the findings leave nothing to go on with.
	Fleet *spec.Fleet
	// Project is nil for a source that has no project file.
	Project  *project.Project
	Renderer *render.Renderer
	// Clusters names, in order, those that the run is about.
	Clusters []string
	// Findings grows as the run goes on. Notes are for the reader too, and are no findings.
	Findings finding.List
	Notes    []string

	options  Options
	followed followed
	waivers  *waiver.Set
	masker   *mask.Masker
	// sibling, if set, has checked another state of the source.
	sibling *check.Checker
	// isIncomplete is set if the source has errors, which may have kept any object out.
	isIncomplete bool
	// previous is nil unless the clusters are compared with a previous state.
	previous *previous
	// downloads is nil unless a schema has a URL.
	downloads *follow.Session
	// revisions holds the state at each pinned revision, or nil if Git lacks it.
	revisions memo.Cache[string, *previous]
	// checker, if set, will check the clusters, and is shown each batch of them first.
	checker *check.Checker
	// outcomes holds what each cluster gave, in this run or in one that the cache remembers.
	outcomes map[string]*cache.Outcome
	mutex    sync.Mutex
}

// Cluster is one turn of the loop. Whatever the command adds to its findings is reported.
type Cluster struct {
	*render.Cluster
	// Before is nil for a new cluster, and After for one that has left the source.
	Before, After *snapshot.Snapshot

	waiversUsed []int
}

func (c *Cluster) outcome() cache.Outcome {
	return cache.Outcome{Findings: c.Findings, Usage: c.Usage, Waivers: c.waiversUsed}
}

// Read returns what a source says to build, and reads none of its inputs.
// The fleet is nil if the findings leave nothing to go on with.
func Read(options Options) (*spec.Fleet, finding.List, error) {
	return options.read()
}

// read also sets the source, if that is the project.
func (o *Options) read() (*spec.Fleet, finding.List, error) {
	var findings finding.List
	if o.Source == nil {
		p, more, err := project.Load(o.Dir)
		if p == nil {
			return nil, more, err
		}
		o.Source, findings = p, more
	}
	fleet, more := o.Source.Fleet()
	return fleet, append(findings, more...), nil
}

// Open reads a source with its inputs. Mistakes in them are findings; an error
// is a fault of the options or the environment.
func Open(options Options) (*Loop, error) {
	fleet, findings, err := options.read()
	if fleet == nil {
		return &Loop{Findings: findings}, err
	}
	if slices.ContainsFunc(fleet.Policies.All(), manifest.IsRego) {
		worker.Start()
	}
	l := New(fleet)
	l.options, l.Findings = options, append(findings, l.Findings...)
	l.revisions = memo.New[string, *previous](64)
	l.UseMasker(options.Masker)
	l.isIncomplete = l.Findings.HasErrors()
	l.Project, _ = options.Source.(*project.Project)
	if len(options.Clusters) > 0 {
		l.Clusters = slices.Compact(slices.Sorted(slices.Values(options.Clusters)))
	}
	for _, name := range l.Clusters {
		if err := fleet.CheckCluster(name); err != nil {
			return nil, err
		}
	}
	l.Clusters = options.Shard.of(l.Clusters)
	return l, nil
}

// New returns the loop over all of a fleet's clusters.
func New(fleet *spec.Fleet) *Loop {
	renderer, findings := render.New(fleet)
	l := newLoop(fleet, renderer)
	l.Findings = findings
	return l
}

func newLoop(fleet *spec.Fleet, renderer *render.Renderer) *Loop {
	l := &Loop{
		Fleet: fleet, Renderer: renderer, Clusters: fleet.ClusterNames(), waivers: waiversOf(fleet),
		outcomes: map[string]*cache.Outcome{},
	}
	l.UseMasker(nil)
	return l
}

func waiversOf(fleet *spec.Fleet) *waiver.Set {
	waivers := make([]waiver.Waiver, len(fleet.Waivers))
	for i, w := range fleet.Waivers {
		waivers[i] = waiver.Waiver{Rule: w.Rule, Object: w.Object, Reason: w.Reason, At: w.Locate("rule")}
		if w.Clusters != nil {
			waivers[i].Clusters = append([]string{}, w.Selected...)
		}
	}
	return waiver.NewSet(waivers)
}

// Close ends the processes that the run has started.
func (l *Loop) Close() {
	if l.previous != nil {
		l.previous.close()
	}
	if l.downloads != nil {
		l.downloads.Close()
	}
}

func (l *Loop) cluster(name string) (*Cluster, error) {
	c := &Cluster{Cluster: &render.Cluster{Cluster: generators.Cluster{Name: name}}}
	if l.Fleet.Clusters[name] != nil {
		c.Cluster, c.After = l.followed.builderOf(name, l.Renderer).build(name)
		c.After.Units[""].IsIncomplete = c.After.Units[""].IsIncomplete || l.isIncomplete
		l.waiveWarnings(c)
	}
	// One unit's error keeps no other from being checked, so it can be waived too.
	if l.followed[name] != nil {
		built := c.Findings
		c.Findings = nil
		l.addWaivable(c, built)
	}
	if l.previous == nil {
		return c, nil
	}
	var findings finding.List
	var err error
	c.Before, findings, err = l.previous.snapshot(name, c.After)
	l.addWaivable(c, findings)
	return c, err
}

// annotate puts on objects, in place, what their delivery tool needs.
func annotate(policy apply.Policy, objects []*object.Object) {
	for i, o := range objects {
		objects[i] = policy.Annotate(o)
	}
}

// waiveWarnings is for the findings of a build. An error there leaves objects unbuilt, so no waiver lets it pass.
func (l *Loop) waiveWarnings(c *Cluster) {
	warnings := slices.DeleteFunc(slices.Clone(c.Findings), finding.Finding.IsError)
	c.Findings = slices.DeleteFunc(c.Findings, func(f finding.Finding) bool { return !f.IsError() })
	l.addWaivable(c, warnings)
}

// addWaivable adds the findings that no waiver lets pass.
func (l *Loop) addWaivable(c *Cluster, findings finding.List) {
	kept, used := l.waivers.Apply(c.Name, findings)
	c.Findings = append(c.Findings, kept...)
	c.waiversUsed = append(c.waiversUsed, used...)
}

func (l *Loop) record(c *Cluster, total int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.outcomes[c.Name] = new(c.outcome())
	if l.options.Progress != nil {
		l.options.Progress(len(l.outcomes), total)
	}
}

// usage returns what each cluster that was built has used of the source.
func (l *Loop) usage() map[string]render.Usage {
	usage := make(map[string]render.Usage, len(l.Clusters))
	for _, name := range l.Clusters {
		usage[name] = l.outcomes[name].Usage
	}
	return usage
}

// leaving names the clusters that only the previous state has, if this run answers for them.
func (l *Loop) leaving() []string {
	if l.previous == nil || !l.ownsRemainder() {
		return nil
	}
	return l.previous.removed
}

func (l *Loop) isSelected(cluster string) bool {
	_, selected := slices.BinarySearch(l.Clusters, cluster)
	return selected
}

func (l *Loop) isPartial() bool {
	return len(l.options.Clusters) > 0 || l.options.Shard.Count > 1
}

// ownsRemainder reports whether this run answers for what belongs to no cluster of
// the source, such as a removed cluster's files. Among shards, the first does.
func (l *Loop) ownsRemainder() bool {
	return len(l.options.Clusters) == 0 && l.options.Shard.Index <= 1
}
