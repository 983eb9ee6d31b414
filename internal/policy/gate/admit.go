package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission"
	"github.com/precast-run/precast/internal/policy/admission/strict"
	"github.com/precast-run/precast/internal/policy/kubecheck"
)

const (
	ruleUnknownKind = "policy/unknown-kind"
	ruleUnchecked   = "policy/unchecked"
	// maxProblems is how many are reported for one object.
	maxProblems = 100
)

// server stands for one cluster's API server.
type server struct {
	*Gate
	cluster  *admission.Cluster
	security map[string]kubecheck.PodSecurity
	// reported holds the messages that are given once, however many objects they are true of.
	reported map[string]bool
	notes    []note
}

type requestKey struct {
	request, object, old object.Digest
}

type securityKey struct {
	object object.Digest
	levels kubecheck.PodSecurity
}

// admitted is the answer to a request.
type admitted struct {
	denials, warnings []admission.Failure
	problems          problem.List
	err               error
}

func (g *Gate) admit(ctx context.Context, cluster generators.Cluster, objects, previous []*object.Object) []note {
	s := &server{Gate: g, security: map[string]kubecheck.PodSecurity{}, reported: map[string]bool{}}
	// Of two objects with one ID, the later counts.
	holds := slices.Concat(g.existing, objects)
	var findings finding.List
	s.cluster, findings = g.engine.Cluster(admission.Config{Kubernetes: cluster.Kubernetes, Objects: holds, Catalog: g.catalog})
	// Nothing sends the held objects, and an invalid param would pass for a missing one.
	for _, f := range slices.Concat(findings, s.cluster.LintExisting(ctx, g.existing), s.cluster.Ineffective()) {
		s.notes = append(s.notes, note{Finding: f, live: true})
		s.reported[placed(f)] = true
	}
	for _, o := range holds {
		if o.Group == "" && o.Kind == "Namespace" {
			var problems problem.List
			s.security[o.Name], problems = kubecheck.PodSecurityOf(o, cmp.Or(cluster.Kubernetes, admission.DefaultKubernetes))
			s.report(o, problems)
		}
	}
	removed := make(map[object.ID]*object.Object, len(previous))
	for _, old := range previous {
		removed[old.ID] = old
	}
	for _, o := range objects {
		s.send(ctx, o, removed[o.ID])
		delete(removed, o.ID)
		if levels := s.security[o.Namespace]; levels != (kubecheck.PodSecurity{}) && object.PodSpecKeys(o.ID) != nil {
			s.report(o, g.secured.Get(securityKey{o.Digest(), levels}, func() problem.List { return levels.Check(o) }))
		}
	}
	for _, old := range slices.SortedFunc(maps.Values(removed), object.Compare) {
		s.send(ctx, nil, old)
	}
	return s.notes
}

// send creates, updates or deletes an object, going by which of the two is given.
func (s *server) send(ctx context.Context, o, old *object.Object) {
	request := admission.Request{Object: decrypted(o), Old: decrypted(old), User: s.user, AlwaysValidate: o != nil && !o.Predicted}
	key := requestKey{s.cluster.Key(request), digestOf(o), digestOf(old)}
	answer := s.admitted.Get(key, func() admitted { return s.answer(ctx, request) })

	subject := cmp.Or(o, old)
	if unknown, ok := errors.AsType[*admission.UnknownKindError](answer.err); ok {
		if o != nil && s.first(unknown.Error()) {
			s.notes = append(s.notes, unknownKind(o, unknown))
		}
		return
	}
	if answer.err != nil {
		s.notes = append(s.notes, noteOn(subject, finding.Error, ruleUnchecked, "", "admission cannot be evaluated: "+answer.err.Error(), "Correct the object."))
	}
	s.report(subject, answer.problems)
	for _, failure := range answer.denials {
		s.notes = append(s.notes, s.denial(o, old, failure))
	}
	for _, failure := range answer.warnings {
		s.notes = append(s.notes, s.warning(subject, failure))
	}
}

func (s *server) answer(ctx context.Context, request admission.Request) admitted {
	if request.Object == nil || digestOf(request.Object) != digestOf(request.Old) {
		return s.ask(ctx, request)
	}
	// Nothing changes, so only what is held against the object itself counts, and not what a policy demands of an update.
	create := request
	create.Old = nil
	created := s.ask(ctx, create)
	if len(created.denials)+len(created.warnings)+len(created.problems) == 0 {
		return created
	}
	updated := s.ask(ctx, request)
	updated.denials, updated.warnings = common(updated.denials, created.denials), common(updated.warnings, created.warnings)
	return updated
}

func (s *server) ask(ctx context.Context, request admission.Request) admitted {
	result, err := s.cluster.Admit(ctx, request)
	if err != nil {
		return admitted{err: err}
	}
	answer := admitted{denials: result.Denials, warnings: result.Warnings}
	if request.Object == nil {
		// What was wrong with an object is no reason to keep it.
		return answer
	}
	if result.InvalidOld {
		// No server stored the invalid old object, so its correction creates it.
		request.Old = nil
		return s.ask(ctx, request)
	}
	own := kubecheck.Spec(request.Object)
	if request.Old != nil {
		own = append(own, kubecheck.Update(request.Old, request.Object, s.present)...)
		own = append(own, s.catalog.Traits(request.Object.ID).ImmutableChanges(request.Old.Content, request.Object.Content)...)
	}
	for _, p := range result.Problems {
		// A server may prune a custom resource's unknown field, but kubectl and server-side apply refuse it.
		p.Warning = p.Warning && p.Rule != strict.RuleUnknownField
		answer.problems = append(answer.problems, p)
		own = slices.DeleteFunc(own, func(other problem.Problem) bool { return other.Path == p.Path })
	}
	answer.problems = append(answer.problems, own...)
	return answer
}

func common(a, b []admission.Failure) []admission.Failure {
	return slices.DeleteFunc(slices.Clone(a), func(f admission.Failure) bool {
		return !slices.ContainsFunc(b, func(other admission.Failure) bool {
			return other.Policy == f.Policy && other.Validation == f.Validation
		})
	})
}

func (s *server) present(o *object.Object) map[string]any {
	content, problems, err := s.cluster.Present(o)
	if err != nil || problems.Refuses() {
		return nil
	}
	return content
}

func (s *server) report(o *object.Object, problems problem.List) {
	// Placing a problem takes a search of its map, so a huge map that is all wrong would cost its size squared.
	if len(problems) > maxProblems {
		rest := problem.Problem{
			Rule: problems[maxProblems].Rule, Warning: !problems[maxProblems:].Refuses(),
			Message: fmt.Sprintf("%d more problems are not shown", len(problems)-maxProblems), Resolution: "Correct the others, and run again.",
		}
		problems = append(problems[:maxProblems:maxProblems], rest)
	}
	for i, f := range problems.Findings(o) {
		if f.Rule == admission.RuleAssumedNamespace && !s.first(problems[i].Message) {
			continue
		}
		if f.Rule == kubecheck.RuleImmutable {
			f.Resolution = cmp.Or(o.Advice, f.Resolution) + "\nTo delete and re-create it instead, " + waiverHint(f.Rule, o.ID)
		}
		// An object that a server cannot store is also reported with the cluster's policies.
		if s.first(placed(f)) {
			s.notes = append(s.notes, note{Finding: f, about: o.ID, live: true})
		}
	}
}

func placed(f finding.Finding) string {
	return f.String() + " " + f.Path + " " + f.Message
}

func (s *server) first(message string) bool {
	isNew := !s.reported[message]
	s.reported[message] = true
	return isNew
}

func unknownKind(o *object.Object, err *admission.UnknownKindError) note {
	n := note{about: o.ID}
	n.Finding = finding.NewWarning(ruleUnknownKind, o.Origin.Locate("kind"),
		err.Error()+", so no admission policy or schema checks its objects",
		err.Suggestion+fmt.Sprintf("Add its CRD to the app or to spec.policies, or declare it in precast.yaml under spec.external.kinds:\n"+
			"- {group: %s, kind: %s, plural: <plural>, scope: <Namespaced or Cluster>}", o.Group, o.Kind))
	return n
}

// decrypted returns a Secret that SOPS encrypted much as the delivery tool will apply it. Its values are not known.
func decrypted(o *object.Object) *object.Object {
	if o == nil || o.Kind != "Secret" || o.Content["sops"] == nil {
		return o
	}
	content := maps.Clone(o.Content)
	delete(content, "sops")
	for _, field := range []string{"data", "stringData"} {
		for key := range object.Map(o.Content, field) {
			content = object.Set(content, "", field, key)
		}
	}
	return o.With(content)
}

func digestOf(o *object.Object) object.Digest {
	if o == nil {
		return object.Digest{}
	}
	return o.Digest()
}
