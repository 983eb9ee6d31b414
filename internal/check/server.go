package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/kubernetes"
	"github.com/precast-run/precast/internal/core/apply"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/parallel"
)

const (
	ruleUnchecked = "policy/unchecked"
	// maxProblems is how many are reported for one object.
	maxProblems = 100
)

// server sends requests to one cluster's API server, and words its answers.
type server struct {
	*Change
	namespaces map[string]*namespace
	// reported holds the messages that are given once, however many objects they are true of.
	reported map[string]bool
	findings finding.List
}

func newServer(c *Change) *server {
	return &server{Change: c, namespaces: map[string]*namespace{}, reported: map[string]bool{}}
}

type requestKey struct {
	request, object, old object.Digest
	security             kubernetes.PodSecurity
	quotas               string
}

// checkAdmission sends each create, update and deletion that applying the change would make.
func checkAdmission(ctx context.Context, c *Change) finding.List {
	defer c.api.Emulate()()
	s := newServer(c)
	// Nothing sends the existing objects, and an invalid param would pass for a missing one.
	for _, f := range slices.Concat(c.unstorable, c.api.LintExisting(ctx, c.existing), c.api.Ineffective()) {
		f.IsLive = true
		s.findings = append(s.findings, f)
		s.reported[placed(f)] = true
	}
	s.readNamespaces()
	writes := s.writes()
	// One cluster may have most of a run's objects, so the answers are found on all cores.
	for i, answer := range parallel.Map(writes, func(w write) *answer { return s.send(ctx, w) }) {
		s.reportAnswer(writes[i], answer)
	}
	s.checkQuotas(c.After.Objects)
	return s.findings
}

// write creates, updates or deletes an object, going by which of the two is given.
type write struct {
	o, old *object.Object
	policy apply.Policy
	in     *namespace
}

func (s *server) writes() []write {
	writes := make([]write, 0, len(s.After.Objects))
	removed := object.ByID(s.Before.All())
	for _, o := range s.After.Objects {
		writes = append(writes, write{o, removed[o.ID], s.After.PolicyOf(o), s.namespace(o.Namespace)})
		delete(removed, o.ID)
	}
	// An object that an error kept out has not been deleted.
	if s.After.IsComplete() {
		for _, old := range slices.SortedFunc(maps.Values(removed), object.Compare) {
			writes = append(writes, write{nil, old, s.Before.PolicyOf(old), s.namespace(old.Namespace)})
		}
	}
	return writes
}

// send is safe for concurrent use.
func (s *server) send(ctx context.Context, w write) *answer {
	request := admission.Request{
		Object: decrypted(w.o), Old: decrypted(w.old), User: s.User, Apply: w.policy.Method(cmp.Or(w.o, w.old)),
		AlwaysValidate: w.o != nil && !w.o.IsOnlyForPolicies(), KeepGoing: true,
	}
	if request.Object != nil && request.Old != nil && w.policy.NeverUpdates(w.o) {
		request.Old = nil
	}
	key := requestKey{s.api.Key(request), digestOf(w.o), digestOf(w.old), w.in.security, w.in.quotaDigests}
	return s.answers.Get(key, func() *answer { return s.answer(ctx, request, w.in) })
}

func (s *server) reportAnswer(w write, answer *answer) {
	o, old, subject := w.o, w.old, cmp.Or(w.o, w.old)
	if unknown, ok := errors.AsType[*admission.UnknownKindError](answer.err); ok {
		if o != nil && !admission.IsOfOtherEngine(o) && s.first(unknown.Error()) {
			s.warnOfUnknownKind(o, unknown)
		}
		return
	}
	if stopped, ok := errors.AsType[*admission.StoppedError](answer.err); ok {
		if f := stopped.Finding(s.api); s.first(placed(f)) {
			s.findings = append(s.findings, f)
		}
	} else if answer.err != nil {
		s.findings = append(s.findings, subject.Error(ruleUnchecked, "",
			"admission cannot be evaluated: "+answer.err.Error(), "Correct the object."))
	}
	s.report(subject, s.advised(underHelm(w.policy, aboutClearText(subject, answer.problems)), old, subject))
	for _, denial := range answer.denials {
		s.findings = append(s.findings, s.denial(o, old, denial))
	}
	for _, warning := range answer.warnings {
		s.findings = append(s.findings, s.warning(subject, warning))
	}
	for _, use := range answer.usage {
		use.by = o
		use.changed = digestOf(o) != digestOf(old)
		w.in.usage = append(w.in.usage, use)
	}
}

func (s *server) report(o *object.Object, problems finding.List) {
	// Placing a problem takes a search of its map, so a huge map that is all wrong would cost its size squared.
	if len(problems) > maxProblems {
		rest := finding.NewError(problems[maxProblems].Rule, finding.Field(""),
			fmt.Sprintf("%d more problems are not shown", len(problems)-maxProblems),
			"Correct the others, and run again.")
		if !problems[maxProblems:].HasErrors() {
			rest.Severity = finding.Warning
		}
		problems = append(problems[:maxProblems:maxProblems], rest)
	}
	for _, p := range problems {
		p.Path = asWritten(o, lastSet(o, p))
		f := o.Place(p)[0]
		if f.Rule == admission.RuleAssumedNamespace && !s.first(p.Message) {
			continue
		}
		// An object that a server cannot store is also reported with the cluster's policies.
		if s.first(placed(f)) {
			f.IsLive = true
			s.findings = append(s.findings, f)
		}
	}
}

func placed(f finding.Finding) string {
	return f.Location.String() + " " + f.Path + " " + f.Message
}

func (s *server) first(message string) bool {
	isNew := !s.reported[message]
	s.reported[message] = true
	return isNew
}

func digestOf(o *object.Object) object.Digest {
	if o == nil {
		return object.Digest{}
	}
	return o.Digest()
}
