// Package kyverno runs a cluster's ValidatingPolicies, with the API server's matcher and Kyverno's CEL libraries.
package kyverno

import (
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/parallel"
	"github.com/precast-run/precast/internal/core/worker"
)

const (
	group          = "policies.kyverno.io"
	clusterKind    = "ValidatingPolicy"
	namespacedKind = "NamespacedValidatingPolicy"
	exceptionKind  = "PolicyException"

	ruleStopped = "policy/time-limit"
)

// Kinds returns the kinds that precast reads.
func Kinds() []catalog.Kind {
	return slices.Concat(
		catalog.ClusterScoped(group, clusterKind+"=validatingpolicies"),
		catalog.Namespaced(group, namespacedKind+"=namespacedvalidatingpolicies "+exceptionKind+"=policyexceptions"),
	)
}

// Loader compiles each policy once for all the clusters that have it with the same exceptions.
// It is safe for concurrent use.
type Loader struct {
	policies memo.Cache[object.Digest, *policy]
}

// NewLoader returns a loader that has compiled nothing yet.
func NewLoader() *Loader {
	return &Loader{memo.New[object.Digest, *policy](memo.DefaultSize)}
}

// Load returns the webhook of the policies among a cluster's objects, or nil if none is in force. The findings are
// about the policies and exceptions that are not. AssumedFilters count unless the objects show Kyverno's own.
func (l *Loader) Load(
	api *admission.Cluster, objects []*object.Object, assumedFilters string,
) (*admission.Webhook, finding.List) {
	groups := withExceptions(objects)
	if len(groups) == 0 {
		return nil, nil
	}
	var findings finding.List
	w, r := &admission.Webhook{}, &reviewer{installation: installationOf(objects, assumedFilters)}
	for i, p := range parallel.Map(groups, l.policy) {
		findings = append(findings, webhook.Place(p.problems, groups[i])...)
		if len(p.variants) == 0 {
			continue
		}
		inForce := &admission.WebhookPolicy{
			Source: groups[i][0], Text: p.text, Validations: p.variants[0].validations, Match: p.variants[0].match,
		}
		r.policies = append(r.policies, bound{p, inForce})
		w.Objects, w.Policies = append(w.Objects, groups[i]...), append(w.Policies, inForce)
		w.ReadsCluster = w.ReadsCluster || p.looksUp
	}
	if len(r.policies) == 0 {
		return nil, findings
	}
	inventory := sync.OnceValue(func() *worker.Attachment { return worker.Attach(inventoryOf(api.Stored())) })
	r.sandbox = admission.Sandbox{Judge: sandbox.Judge, Inventory: inventory, StoppedRule: ruleStopped}
	w.Objects, w.Review = append(w.Objects, r.objects...), r.review
	return w, findings
}

func (l *Loader) policy(objects []*object.Object) *policy {
	return l.policies.Get(object.DigestOf(objects), func() *policy { return newPolicy(objects) })
}

// withExceptions returns each policy with the exceptions that name it. Of two objects with one ID, the later counts.
func withExceptions(objects []*object.Object) (groups [][]*object.Object) {
	own := map[object.ID]*object.Object{}
	for _, o := range objects {
		if id := o.ID; o.Group == group {
			if o.Kind == clusterKind {
				id.Namespace = ""
			}
			own[id] = o
		}
	}
	sorted := slices.SortedFunc(maps.Values(own), object.Compare)
	exceptions := map[[2]string][]*object.Object{}
	for _, o := range sorted {
		for _, ref := range object.List(o.Content, "spec", "policyRefs") {
			name := [2]string{object.Text(ref, "kind"), object.Text(ref, "name")}
			exceptions[name] = append(exceptions[name], o)
		}
	}
	for _, o := range sorted {
		if o.Kind == clusterKind || o.Kind == namespacedKind {
			groups = append(groups, append([]*object.Object{o}, exceptions[[2]string{o.Kind, o.Name}]...))
		}
	}
	return groups
}

// bound is a policy with this cluster's object.
type bound struct {
	*policy
	inForce *admission.WebhookPolicy
}

// reviewer is the webhook of one cluster.
type reviewer struct {
	installation
	policies []bound
	sandbox  admission.Sandbox
}

func (r *reviewer) review(review *admission.Review) error {
	isSpared := r.spares(review)
	if isSpared && !r.isAssumed {
		return nil
	}
	var questions []admission.Question
	for _, b := range r.policies {
		v := b.variantFor(review)
		if v == nil {
			continue
		}
		record := func(verdict webhook.Verdict) {
			like := admission.Like{Reason: metav1.StatusReasonInvalid, Expressions: v.validations}
			if isSpared {
				like.Doubt = "Kyverno leaves such objects alone by default, and its ConfigMap is not among the objects"
			} else if verdict.Missing != "" {
				like.Doubt = admission.NotFound(verdict.Missing)
			}
			review.Record(b.inForce, verdict, b.actions, like)
		}
		questions = append(questions,
			admission.Question{Program: v.program, Source: b.inForce.Source.ID, LooksUp: b.looksUp, Record: record})
	}
	return review.Ask(r.sandbox, questions)
}

// variantFor returns nil if the policy does not apply to a request.
func (b bound) variantFor(review *admission.Review) *variant {
	if b.namespace != "" && b.namespace != review.GetNamespace() {
		return nil
	}
	for _, v := range b.variants {
		if b.readsNamespace && review.IsCoveredBy(v.match) {
			review.NeedsNamespace(b.inForce)
		}
		if review.Matches(v.match) {
			return v
		}
	}
	return nil
}
