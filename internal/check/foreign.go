package check

import (
	"context"
	"fmt"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/check/openshift"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/snapshot"
)

const ruleUnservedKind = "kubernetes/unserved-kind"

// checkOpenShiftKinds checks the objects of OpenShift's kinds, unless the cluster has a CRD that does.
func checkOpenShiftKinds(_ context.Context, c *Change) finding.List {
	s := newServer(c)
	for _, o := range c.After.Objects {
		if !openshift.Knows(o.ID) || c.api.HasDefinition(o.ID) {
			continue
		}
		kind, _ := c.Catalog.Lookup(o.Group, o.Kind)
		if kind.Assumed && c.After.Cluster.Platform != generators.OpenShift {
			s.report(o, finding.List{unservedKind(c.After, kind)})
		}
		s.report(o, c.openShift.Get(o.Digest(), func() finding.List { return openshift.Check(o) }))
	}
	return s.findings
}

// unservedKind only warns if the platform is a default, since the cluster may then be OpenShift after all.
func unservedKind(cluster *snapshot.Snapshot, kind catalog.Kind) finding.Finding {
	p := finding.NewError(ruleUnservedKind, finding.Field("kind"),
		fmt.Sprintf("only OpenShift serves the kind %s, and the cluster's platform is kubernetes", kind.Kind),
		"If the cluster is OpenShift, set its platform to openshift. Otherwise keep the object off it, "+
			"or declare the kind under spec.external.kinds if something else installs it.")
	if !cluster.IsPlatformKnown {
		p.Severity = finding.Warning
		p.Message = fmt.Sprintf("only OpenShift serves the kind %s, and the cluster names no platform", kind.Kind)
	}
	return p
}
