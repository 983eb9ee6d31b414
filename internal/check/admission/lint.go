package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// Finding reports the error at an object of the kind.
func (e *UnknownKindError) Finding(o *object.Object, resolution string) finding.Finding {
	p := finding.NewError("policy/unknown-kind", finding.Field("kind"), e.Error(), e.Suggestion+resolution)
	return o.Place(p)[0]
}

// Relevant returns the objects that can affect a verdict, each once, in the order in which they can be applied.
func (c *Cluster) Relevant() []*object.Object {
	latest := map[object.ID]*object.Object{}
	for _, o := range c.objects {
		if id, ok := c.relevantID(o); ok {
			latest[id] = o
		}
	}
	relevant := make([]*object.Object, 0, len(latest))
	for _, o := range latest {
		relevant = append(relevant, o)
	}
	slices.SortFunc(relevant, object.Compare)
	return relevant
}

func (c *Cluster) relevantID(o *object.Object) (object.ID, bool) {
	r, err := c.resourceOf(o)
	if err != nil {
		return object.ID{}, false
	}
	id := o.ID
	id.Namespace = r.namespaceOf(o)
	if kind := groupKind(o); isPolicy(o) || isBinding(o) || kind == definitionKind || kind == namespaceKind ||
		kind.String() == limitRanges.Kind {
		return id, true
	}
	return id, o.Group == rbacGroup ||
		slices.ContainsFunc(c.policies, func(p *boundPolicy) bool { return slices.Contains(p.usedParams(), o) })
}

// IsReadByWebhook reports whether an object can affect the verdict of another engine.
func (c *Cluster) IsReadByWebhook(o *object.Object) bool {
	return IsOfOtherEngine(o) || slices.ContainsFunc(c.webhooks, func(w *Webhook) bool {
		return w.ReadsCluster || slices.Contains(w.Objects, o)
	})
}

// Lint reports what would make verdicts on this cluster mislead: objects that
// no server would hold or that replace one another, and policies with no effect.
func (c *Cluster) Lint(ctx context.Context) finding.List {
	var findings finding.List
	for _, o := range c.objects {
		if problems := c.NotRunAmongPolicies(o); len(problems) > 0 {
			findings = append(findings, o.Place(problems...)...)
		} else if _, err := c.resourceOf(o); err != nil && !IsOfOtherEngine(o) {
			findings = append(findings, ignored(o, err)...)
		}
	}
	return slices.Concat(findings, c.LintExisting(ctx, c.objects), c.Ineffective())
}

// LintExisting reports which of some of the cluster's objects have a part in verdicts,
// and cannot play it: a server would not hold them, or another takes their place.
func (c *Cluster) LintExisting(ctx context.Context, objects []*object.Object) finding.List {
	var findings finding.List
	seen := map[object.ID]*object.Object{}
	for _, o := range objects {
		id, relevant := c.relevantID(o)
		if !relevant {
			continue
		}
		if first := seen[id]; first != nil && first.Digest() != o.Digest() {
			findings = append(findings, warn(o, "policy/replaced", "metadata.name",
				fmt.Sprintf("it replaces the object of the same name at %s", first.Origin.Locate("metadata.name")),
				"Remove or rename one of them.")...)
		}
		seen[id] = o
		findings = append(findings, o.Place(c.checkExisting(ctx, o)...)...)
	}
	return findings
}

// checkExisting remembers its answers, as every cluster of a fleet holds the same policies.
func (c *Cluster) checkExisting(ctx context.Context, o *object.Object) finding.List {
	r, err := c.resourceOf(o)
	if err != nil {
		return nil
	}
	if isPolicy(o) || isBinding(o) {
		return nil // The cluster reported these when it was made.
	}
	// No version has this name, so the entry is apart from those of params.
	key := memoKey{content: o.Digest(), kind: r.digest(), minor: c.minor, name: "as created"}
	_, problems := c.engine.params.Get(key, func() (map[string]any, finding.List) {
		problems, _ := c.Check(ctx, o)
		return nil, tolerate(problems)
	})
	return problems
}

// Ineffective warns of each policy that no binding names, and of each rule that misnames its resource.
func (c *Cluster) Ineffective() finding.List {
	var findings finding.List
	for _, p := range c.policies {
		if !p.named {
			findings = append(findings,
				warn(p.source, "policy/unbound", "metadata.name", "it has no binding, so it has no effect",
					"Add a "+p.source.Kind+"Binding whose spec.policyName names it.")...)
		}
		findings = append(findings, c.misnamed(p.source, "spec.matchConstraints", p.Match)...)
		for _, b := range p.bindings {
			findings = append(findings, c.misnamed(b.source, "spec.matchResources", b.Match)...)
		}
	}
	for _, w := range c.webhooks {
		for _, p := range w.Policies {
			if p.Match != nil {
				findings = append(findings, c.misnamed(p.Source, "spec.matchConstraints", &p.Match.resources)...)
			}
		}
	}
	return findings
}

// ignored is an error for what was meant to be a policy or a binding, since all would be allowed without it.
func ignored(o *object.Object, err error) finding.List {
	unknown, ok := errors.AsType[*UnknownKindError](err)
	if !ok {
		return nil
	}
	if _, meant := MeantPolicyKind(o.Kind); meant {
		return finding.List{unknown.Finding(o, "Correct the apiVersion or the kind.")}
	}
	f := unknown.Finding(o, "If a policy needs the object, add its CustomResourceDefinition.")
	f.Severity = finding.Warning
	return finding.List{f}
}

// MeantPolicyKind returns the kind of policy or binding that a kind is, or is a misspelling of.
func MeantPolicyKind(kind string) (string, bool) {
	return finding.Closest(kind,
		[]string{ValidatingPolicy, ValidatingPolicy + "Binding", MutatingPolicy, MutatingPolicy + "Binding"})
}
