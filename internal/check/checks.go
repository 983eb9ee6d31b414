package check

import (
	"context"
	"slices"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/wiring"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/parallel"
	"github.com/precast-run/precast/internal/core/snapshot"
)

// Check returns the findings about a change to one cluster.
type Check func(ctx context.Context, c *Change) finding.List

// checks run on every cluster. To add one, add it here.
var checks = []Check{
	checkAdmissionAndGates,
	checkConflicts,
	checkOtherEngines,
	checkOpenShiftKinds,
	checkDependencies,
	checkSchemas,
	checkDecryption,
	checkAppProjects,
	checkSyncSettings,
	checkSyncOrder,
	checkHooks,
	checkReplace,
	checkGuardrails,
	checkWiring,
	checkRego,
}

// Change is one cluster's snapshots, with what the checks share.
type Change struct {
	*Checker
	// Before is nil for a new cluster.
	Before, After *snapshot.Snapshot

	// api stands for the cluster's API server, and held is what it has stored.
	// Unstorable says what it refused to store.
	api        *admission.Cluster
	held       []*object.Object
	unstorable finding.List
	// notRun names the policies of Gatekeeper and Kyverno that precast cannot run.
	notRun finding.List
}

// newChange starts a server that holds some objects.
func (c *Checker) newChange(ctx context.Context, before, after *snapshot.Snapshot, held []*object.Object) *Change {
	// Of two objects with one ID, the later counts.
	change := &Change{Checker: c, Before: before, After: after, held: slices.Concat(c.existing, held)}
	change.api, change.unstorable = c.engine.Cluster(admission.Config{
		Kubernetes: after.Cluster.Kubernetes, FeatureGates: after.Cluster.FeatureGates, Catalog: c.Catalog,
		Objects: slices.Concat(c.gatekeeper.Definitions(change.held), change.held),
	})
	change.addWebhooks(ctx)
	return change
}

// Run runs every check on a cluster. Before is nil if the cluster is new, and after if it leaves the project.
func (c *Checker) Run(ctx context.Context, before, after *snapshot.Snapshot) (findings finding.List) {
	if after == nil {
		return c.checkRemoval(ctx, before)
	}
	change := c.newChange(ctx, before, after, after.Objects)
	for _, check := range checks {
		findings = append(findings, check(ctx, change)...)
	}
	return findings
}

// RunOutside runs every check on some objects of a cluster of which nothing else is known.
func (c *Checker) RunOutside(ctx context.Context, part *snapshot.Snapshot) finding.List {
	fragment := *c
	fragment.IsFragment = true
	return fragment.Run(ctx, nil, part)
}

// checkRemoval returns what policies say about deleting a cluster's objects. Those that it holds are still in force.
func (c *Checker) checkRemoval(ctx context.Context, before *snapshot.Snapshot) finding.List {
	deleted := *before
	deleted.Objects = slices.DeleteFunc(before.Deployed(), func(o *object.Object) bool {
		return !before.PolicyOf(o).DeletesWithUnit(o)
	})
	findings := checkAdmission(ctx,
		c.newChange(ctx, &deleted, &snapshot.Snapshot{Cluster: before.Cluster}, before.Objects))
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Policy == "" })
}

func checkGuardrails(ctx context.Context, c *Change) finding.List {
	if c.guardrails == nil {
		return nil
	}
	written := slices.DeleteFunc(slices.Clone(c.After.Objects), (*object.Object).IsOnlyForPolicies)
	return slices.Concat(parallel.Map(written, func(o *object.Object) finding.List {
		return c.guardrails.Check(ctx, o)
	})...)
}

func checkWiring(_ context.Context, c *Change) finding.List {
	return wiring.Check(wiring.Config{Snapshot: c.After, Held: c.held, External: c.external, IsFragment: c.IsFragment})
}
