package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/strict"
	"github.com/precast-run/precast/internal/core/apply"
	"github.com/precast-run/precast/internal/core/finding"
)

// answer is what a cluster says to a request, and to those that its controllers then make.
type answer struct {
	problems          finding.List
	denials, warnings []policyFailure
	usage             []quotaUse
	err               error
	// isMatched is set when some policy had a say.
	isMatched bool
}

// policyFailure is a server's word that a policy fails on an object, or on one of its dependents.
type policyFailure struct {
	admission.Failure
	to dependent
}

// dependent is the place of a pod, a claim or the like in the workload that it comes from.
// The zero value is the workload itself.
type dependent struct {
	kind, template string
}

// path returns the workload's path to a field of the dependent.
func (d dependent) path(field string) string {
	return strings.Trim(d.template+"."+field, ".")
}

// String names the dependents of a workload for a message, as in "its pods".
func (d dependent) String() string {
	return "its " + cmp.Or(map[string]string{"Pod": "pods", "PersistentVolumeClaim": "claims"}[d.kind], d.kind+"s")
}

func (s *server) answer(ctx context.Context, request admission.Request, in *namespace) *answer {
	result, err := s.apply(ctx, request)
	if err != nil {
		return &answer{err: err}
	}
	a := &answer{}
	a.addFailures(result, dependent{})
	if request.Object == nil {
		// What was wrong with an object is no reason to keep it.
		return a
	}
	for _, p := range result.Problems {
		// A server may prune a custom resource's unknown field, but kubectl and server-side apply refuse it.
		if p.Rule == strict.RuleUnknownField {
			p.Severity = finding.Error
		}
		a.problems = append(a.problems, p)
	}
	if request.Old != nil {
		for _, change := range s.Catalog.Traits(result.ID).ImmutableChanges(request.Old.Content,
			request.Object.Content) {
			if !slices.ContainsFunc(a.problems, func(p finding.Finding) bool { return p.Path == change.Path }) {
				a.problems = append(a.problems, change)
			}
		}
	}
	if result.Object != nil && !request.Object.IsOnlyForPolicies() {
		s.addDependents(ctx, a, request.Object, result, in)
	}
	return a
}

// addFailures leaves out what a policy has already said of the dependent's owner.
func (a *answer) addFailures(result *admission.Result, to dependent) {
	add := func(known, ofOwners []policyFailure, failures []admission.Failure) []policyFailure {
		for _, f := range failures {
			if !slices.ContainsFunc(ofOwners, func(o policyFailure) bool { return isSameValidation(o.Failure, f) }) {
				known = append(known, policyFailure{f, to})
			}
		}
		return known
	}
	a.isMatched = a.isMatched || result.Matched
	a.warnings = add(a.warnings, slices.Concat(a.denials, a.warnings), result.Warnings)
	a.denials = add(a.denials, a.denials, result.Denials)
}

func isSameValidation(a, b admission.Failure) bool {
	return a.Policy == b.Policy && a.Source == b.Source && a.Validation == b.Validation && a.Mutating == b.Mutating
}

// apply admits a request. Under a client-side apply, it warns of what only a server-side one would refuse.
func (s *server) apply(ctx context.Context, request admission.Request) (*admission.Result, error) {
	result, err := s.createOrUpdate(ctx, request)
	if err != nil || request.Apply != apply.ClientSide || request.Object == nil || result.Problems.HasErrors() {
		return result, err
	}
	request.Apply = apply.ServerSide
	serverSide, err := s.createOrUpdate(ctx, request)
	if err != nil {
		return nil, err
	}
	for _, p := range serverSide.Problems {
		if p.IsError() {
			p.Severity = finding.Warning
			p.Message += "\nthe client-side apply of Argo CD accepts this, and a server-side apply would not"
			result.Problems = append(slices.DeleteFunc(result.Problems, p.Overlaps), p)
		}
	}
	return result, nil
}

func (s *server) createOrUpdate(ctx context.Context, request admission.Request) (*admission.Result, error) {
	create := request
	create.Old = nil
	if request.Object == nil || digestOf(request.Object) != digestOf(request.Old) {
		result, err := s.api.Admit(ctx, request)
		if err == nil && result.InvalidOld && request.Object != nil {
			// No server stored the invalid old object, so its correction creates it.
			return s.api.Admit(ctx, create)
		}
		return result, err
	}
	// Nothing changes, so only what is held against the object itself counts, and not what a policy
	// demands of an update.
	created, err := s.api.Admit(ctx, create)
	if err != nil || created.Problems.HasErrors() || len(created.Denials)+len(created.Warnings) == 0 {
		return created, err
	}
	updated, err := s.api.Admit(ctx, request)
	if err != nil {
		return nil, err
	}
	updated.Denials = common(updated.Denials, created.Denials)
	updated.Warnings = common(updated.Warnings, created.Warnings)
	return updated, nil
}

func common(a, b []admission.Failure) []admission.Failure {
	return slices.DeleteFunc(a, func(f admission.Failure) bool {
		return !slices.ContainsFunc(b, func(other admission.Failure) bool { return isSameValidation(f, other) })
	})
}
