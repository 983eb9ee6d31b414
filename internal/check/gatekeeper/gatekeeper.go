// Package gatekeeper runs a cluster's ConstraintTemplates and constraints, with Gatekeeper's own constraint framework.
package gatekeeper

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/check/rego"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/parallel"
	"github.com/precast-run/precast/internal/core/worker"
)

const (
	templateGroup   = "templates.gatekeeper.sh"
	constraintGroup = "constraints.gatekeeper.sh"
	configGroup     = "config.gatekeeper.sh"
	syncSetGroup    = "syncset.gatekeeper.sh"
)

// Kinds returns Gatekeeper's own kinds. Those of constraints come from [Loader.Definitions].
func Kinds() []catalog.Kind {
	return slices.Concat(
		catalog.ClusterScoped(templateGroup, "ConstraintTemplate=constrainttemplates"),
		catalog.Namespaced(configGroup, "Config=configs"),
		catalog.ClusterScoped(syncSetGroup, "SyncSet=syncsets"),
	)
}

// Loader compiles each template once for all the clusters that have it with the same constraints.
// It is safe for concurrent use.
type Loader struct {
	templates memo.Cache[object.Digest, *template]
	policies  memo.Cache[object.Digest, *policy]
}

// NewLoader returns a loader that has compiled nothing yet.
func NewLoader() *Loader {
	return &Loader{
		templates: memo.New[object.Digest, *template](memo.DefaultSize),
		policies:  memo.New[object.Digest, *policy](memo.DefaultSize),
	}
}

func (l *Loader) template(o *object.Object) *template {
	return l.templates.Get(o.Digest(), func() *template { return readTemplate(o) })
}

func isTemplate(o *object.Object) bool {
	return o.Group == templateGroup && o.Kind == "ConstraintTemplate"
}

// Definitions returns the CRDs that Gatekeeper would make for the templates among a cluster's objects.
func (l *Loader) Definitions(objects []*object.Object) (definitions []*object.Object) {
	for _, o := range objects {
		if !isTemplate(o) {
			continue
		}
		if definition := l.template(o).definition; definition != nil {
			definitions = append(definitions,
				&object.Object{ID: definition.ID, Body: definition.Body, Origin: o.Origin})
		}
	}
	return definitions
}

// bound is a policy with this cluster's objects.
type bound struct {
	*policy
	// objects holds the template, and then its constraints.
	objects []*object.Object
	// inForce lines up with the policy's constraints.
	inForce []*admission.WebhookPolicy
	// doubt says why the cluster may not give its denials.
	doubt string
}

// Load returns the webhook of the constraints among a cluster's objects, or nil if none is in force.
// The findings are about the templates and constraints that are not.
func (l *Loader) Load(
	ctx context.Context, api *admission.Cluster, objects []*object.Object,
) (*admission.Webhook, finding.List) {
	groups, findings := byTemplate(objects)
	if len(groups) == 0 {
		return nil, findings
	}
	w, r := &admission.Webhook{}, &reviewer{installation: installationOf(objects)}
	findings = append(findings, r.problems...)
	for i, p := range parallel.Map(groups, func(group []*object.Object) *policy { return l.policy(ctx, api, group) }) {
		b := bound{policy: p, objects: groups[i]}
		b.doubt = p.doubtAmong(objects)
		findings = append(findings, webhook.Place(p.problems, b.objects)...)
		for _, c := range p.constraints {
			b.inForce = append(b.inForce, &admission.WebhookPolicy{Source: b.objects[c.index], Text: c.text})
		}
		if len(b.inForce) > 0 {
			r.policies = append(r.policies, b)
			w.Objects, w.Policies = append(w.Objects, b.objects...), append(w.Policies, b.inForce...)
			w.ReadsCluster = w.ReadsCluster || p.readsInventory
		}
	}
	if len(r.policies) == 0 {
		return nil, findings
	}
	inventory := sync.OnceValue(func() *worker.Attachment { return worker.Attach(r.inventoryOf(api.Stored())) })
	r.sandbox = admission.Sandbox{Judge: sandbox.Judge, Inventory: inventory, StoppedRule: rego.RuleTimeLimit}
	w.Objects, w.Review = append(w.Objects, r.objects...), r.review
	return w, findings
}

func (l *Loader) policy(ctx context.Context, api *admission.Cluster, group []*object.Object) *policy {
	return l.policies.Get(object.DigestOf(group), func() *policy {
		return newPolicy(ctx, api, l.template(group[0]), group)
	})
}

// byTemplate returns each template with its constraints after it. Of two objects with one name, the later counts.
func byTemplate(objects []*object.Object) (groups [][]*object.Object, findings finding.List) {
	templates, constraints := map[string]*object.Object{}, map[string]map[string]*object.Object{}
	for _, o := range objects {
		if isTemplate(o) {
			templates[o.Name] = o
		} else if o.Group == constraintGroup {
			if constraints[o.Kind] == nil {
				constraints[o.Kind] = map[string]*object.Object{}
			}
			constraints[o.Kind][o.Name] = o
		}
	}
	var kinds []string
	for _, t := range slices.SortedFunc(maps.Values(templates), object.Compare) {
		kind := object.Text(t.Content, "spec", "crd", "spec", "names", "kind")
		groups = append(groups,
			append([]*object.Object{t}, slices.SortedFunc(maps.Values(constraints[kind]), object.Compare)...))
		kinds = append(kinds, kind)
		delete(constraints, kind)
	}
	for _, kind := range slices.Sorted(maps.Keys(constraints)) {
		problem := webhook.NotRun("kind", "the ConstraintTemplate "+strings.ToLower(kind)+" is not among the objects")
		problem.Resolution = finding.DidYouMean(kind, kinds) +
			"If the cluster has the template, put it among the policies."
		for _, c := range slices.SortedFunc(maps.Values(constraints[kind]), object.Compare) {
			findings = append(findings, c.Place(problem)...)
		}
	}
	return groups, findings
}

// reviewer is the webhook of one cluster.
type reviewer struct {
	installation
	policies []bound
	sandbox  admission.Sandbox
}

func (r *reviewer) review(review *admission.Review) error {
	if !r.isCalledFor(review) {
		return nil
	}
	var questions []admission.Question
	for _, b := range r.policies {
		indexes := r.matching(b, review)
		if len(indexes) == 0 {
			continue
		}
		questions = append(questions, admission.Question{
			Program: b.program, Source: b.objects[0].ID, LooksUp: b.readsInventory,
			Record: func(verdict webhook.Verdict) {
				for _, index := range indexes {
					b.record(review, index, verdict)
				}
			},
		})
	}
	return review.Ask(r.sandbox, questions)
}

// matching returns the indexes of the constraints that apply to a request.
func (r *reviewer) matching(b bound, review *admission.Review) (indexes []int) {
	if !r.sends(b.template, review) {
		return nil
	}
	for i, c := range b.constraints {
		if c.readsNamespace(review) {
			review.NeedsNamespace(b.inForce[i])
		}
		if matches(c.match, review) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// record takes one constraint's part of the verdict of its template.
func (b bound) record(review *admission.Review, index int, verdict webhook.Verdict) {
	c := b.constraints[index]
	verdict.Violations = slices.DeleteFunc(slices.Clone(verdict.Violations), func(v webhook.Violation) bool {
		return v.Constraint != c.name
	})
	review.Record(b.inForce[index], verdict, c.actions,
		admission.Like{Reason: metav1.StatusReasonForbidden, Doubt: b.doubt})
}
