package engine

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/precast-run/precast/internal/core/parallel"
	"github.com/precast-run/precast/internal/core/snapshot"
)

// A core builds several small clusters before it visits them, since a call to a worker costs as much as one of those.
const (
	maxBatchClusters = 32
	maxBatchObjects  = 512
	// minBatchesPerCore keeps all cores busy to the end.
	minBatchesPerCore = 8
)

// Each builds the clusters on all cores. Visit is called once for each, concurrently; what it does not keep is freed.
// Afterwards the loop has the clusters' findings, and those of overrides and patches that matched nothing.
func (l *Loop) Each(ctx context.Context, visit func(*Cluster) error) error {
	if l.Fleet == nil {
		return nil
	}
	names := slices.Concat(l.Clusters, l.leaving())
	pending := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return l.outcomes[name] != nil })
	size := min(maxBatchClusters, 1+len(pending)/(minBatchesPerCore*runtime.GOMAXPROCS(0)))
	shares := slices.Collect(slices.Chunk(pending, size))
	err := parallel.For(ctx, len(shares), func(i int) error {
		return l.visitAll(ctx, shares[i], func(c *Cluster) error {
			if err := visit(c); err != nil {
				return err
			}
			l.observe(c)
			l.record(c, len(names))
			return ctx.Err()
		})
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		findings := l.outcomes[name].Findings
		if cluster := l.Fleet.Clusters[name]; cluster == nil || !cluster.IsAnonymous {
			findings = findings.On(name)
		}
		l.Findings = append(l.Findings, findings...)
	}
	l.Findings = append(l.Findings, l.Renderer.Unmatched(l.usage())...)
	return nil
}

func (l *Loop) visitAll(ctx context.Context, names []string, visit func(*Cluster) error) error {
	for len(names) > 0 {
		batch, err := l.buildBatch(ctx, names)
		if err != nil {
			return err
		}
		for _, c := range batch {
			if err := visit(c); err != nil {
				return err
			}
		}
		names = names[len(batch):]
	}
	return nil
}

// buildBatch builds the first of some clusters, and as many more as fit.
func (l *Loop) buildBatch(ctx context.Context, names []string) (batch []*Cluster, err error) {
	var checked []*snapshot.Snapshot
	for objects := 0; len(batch) < len(names) && objects < maxBatchObjects; {
		c, err := l.cluster(names[len(batch)])
		if err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		batch, objects = append(batch, c), objects+len(c.After.All())+len(c.Before.All())
		if c.After != nil && !c.Findings.HasErrors() {
			checked = append(checked, c.After)
		}
	}
	if l.checker != nil && len(checked) > 1 {
		l.checker.Expect(checked)
	}
	return batch, nil
}
