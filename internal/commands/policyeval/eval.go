// Package policyeval admits objects from files as a cluster with some policies would.
package policyeval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/check"
	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/diff"
	"github.com/precast-run/precast/internal/engine"
)

// Input is a cluster and the requests to make of it.
type Input struct {
	// Existing is what the cluster holds, and ExistingAt is where a finding about all of it points.
	Existing   []*object.Object
	ExistingAt finding.Location
	// Trailing is the part of Existing that came from arguments with no flag, and so may have been meant as Objects.
	Trailing []*object.Object
	// Objects are sent, and Old are what they update. With no Objects, Old are deleted.
	Objects, Old []*object.Object
	// Template gives each request its operation, subresource and user.
	Template admission.Request
}

// Report is the outcome of an evaluation. Its JSON form is part of the public contract.
type Report struct {
	Findings finding.List `json:"findings"`
	Results  []Result     `json:"results"`
}

// Result is the verdict on one object.
type Result struct {
	Object  string              `json:"object"`
	Verdict admission.Verdict   `json:"verdict"`
	Matched bool                `json:"matched"`
	Denials []admission.Failure `json:"denials"`
	// Warnings are worded as a server sends them.
	Warnings         []string            `json:"warnings"`
	Audits           []admission.Failure `json:"audits,omitempty"`
	AuditAnnotations map[string]string   `json:"auditAnnotations,omitempty"`
	// MutatedBy and Changes are set when mutating policies changed the object. Changes are not masked yet.
	MutatedBy []string     `json:"mutatedBy,omitempty"`
	Changes   []diff.Field `json:"changes,omitempty"`

	id    object.ID
	notes []note
}

func newResult(cluster *admission.Cluster, r *admission.Result) Result {
	result := Result{
		Object: r.ID.Key(), Verdict: r.Verdict, Matched: r.Matched,
		Denials:  append([]admission.Failure{}, r.Denials...),
		Warnings: []string{}, Audits: r.Audits, AuditAnnotations: r.AuditAnnotations, id: r.ID,
	}
	if m := r.Mutation; m != nil {
		result.MutatedBy = m.Policies
		result.Changes = diff.Fields("", m.Before, m.After)
	}
	for _, f := range r.Warnings {
		result.Warnings = append(result.Warnings, f.AsWarning())
	}
	add := func(action string, failures []admission.Failure) {
		for _, f := range failures {
			result.notes = append(result.notes, note{action, f, cluster.Locate(f)})
		}
	}
	add("denied", r.Denials)
	add("warning", r.Warnings)
	add("audit", r.Audits)
	return result
}

// Refused reports whether any object was denied or is invalid.
func (r *Report) Refused() bool {
	return slices.ContainsFunc(r.Results, func(result Result) bool { return result.Verdict != admission.Allow })
}

// Warned reports whether any policy gave a warning.
func (r *Report) Warned() bool {
	return slices.ContainsFunc(r.Results, func(result Result) bool { return len(result.Warnings) > 0 })
}

// Evaluate makes the requests of the one cluster of a source, which gives its version and its schemas.
func Evaluate(ctx context.Context, options engine.Options, in Input) (*Report, error) {
	loop, err := engine.Open(options)
	if err != nil {
		return nil, err
	}
	defer loop.Close()
	checker, findings, err := loop.Checker(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{Findings: findings, Results: []Result{}}
	return report, loop.Each(ctx, func(c *engine.Cluster) error {
		report.evaluate(ctx, checker, c.After.Cluster, in)
		return nil
	})
}

// evaluate gives no verdicts when the cluster could not hold what it was given, since they would be those of another.
func (r *Report) evaluate(ctx context.Context, checker *check.Checker, facts generators.Cluster, in Input) {
	cluster, unstorable := checker.API(ctx, facts, in.Existing)
	r.Findings = slices.Concat(r.Findings, unstorable, cluster.Lint(ctx))
	if r.Findings.HasErrors() {
		return
	}
	r.Findings = append(r.Findings, unevaluated(in.Trailing, cluster.Cluster)...)
	if !cluster.HasPolicies() && !checker.HasRego() {
		r.Findings = append(r.Findings, finding.NewWarning("policy/none", in.ExistingAt,
			"there is no policy under --policy that precast runs",
			"Name the files or folders that hold the policies and their bindings."))
	}
	// A stream is applied from the top, so it may bring its own Namespaces and definitions.
	brought := slices.DeleteFunc(slices.Clone(in.Objects), func(o *object.Object) bool {
		return o.Kind != "Namespace" && o.Kind != "CustomResourceDefinition"
	})
	cluster, _ = checker.API(ctx, facts, slices.Concat(brought, in.Existing))

	judged := map[*object.Object]int{}
	for _, request := range in.requests(cluster.Cluster) {
		result, err := cluster.Judge(ctx, request)
		if stopped, ok := errors.AsType[*admission.StoppedError](err); ok {
			r.Findings = append(r.Findings, stopped.Finding(cluster.Cluster))
			continue
		} else if err != nil {
			r.Findings = append(r.Findings, refusal(request, in, err))
			continue
		}
		r.Findings = append(r.Findings, result.Findings(request)...)
		judged[request.Object] = len(r.Results)
		r.Results = append(r.Results, newResult(cluster.Cluster, result))
	}
	if checker.HasRego() {
		r.addRego(checker.RunRego(facts, in.Objects), judged)
	}
}

// addRego makes part of an object's result what the Rego says about that object. Judged holds the index of each result.
func (r *Report) addRego(findings finding.List, judged map[*object.Object]int) {
	results := map[finding.Subject]*Result{}
	for o, i := range judged {
		if o != nil {
			results[finding.Subject(o.ID)] = &r.Results[i]
			r.Results[i].Matched = true
		}
	}
	for _, f := range findings {
		result := results[f.About]
		if result == nil || f.Policy == "" {
			r.Findings = append(r.Findings, f)
			continue
		}
		message := strings.TrimPrefix(f.Message, object.ID(f.About).String()+": ")
		failure := admission.Failure{Policy: f.Policy, Kind: "Rego", Message: message}
		if !f.IsError() {
			result.Warnings = append(result.Warnings, failure.AsWarning())
			result.notes = append(result.notes, note{"warning", failure, f.Related[0].Location})
			continue
		}
		result.Denials = append(result.Denials, failure)
		result.notes = append(result.notes, note{"denied", failure, f.Related[0].Location})
		if result.Verdict == admission.Allow {
			result.Verdict = admission.Deny
		}
	}
}

// unevaluated warns of the trailing objects that have no part in any verdict.
func unevaluated(trailing []*object.Object, cluster *admission.Cluster) finding.List {
	isRelevant := map[*object.Object]bool{}
	for _, o := range cluster.Relevant() {
		isRelevant[o] = true
	}
	var findings finding.List
	for _, o := range trailing {
		if !isRelevant[o] && !cluster.IsReadByWebhook(o) {
			findings = append(findings, finding.NewWarning("policy/not-evaluated", o.Origin.Locate("kind"),
				o.String()+": it is taken as part of the cluster, and gets no verdict",
				"Put all objects to admit into the one FILE, which may be a folder. For a DELETE they go under --old."))
		}
	}
	return findings
}

func (in Input) requests(cluster *admission.Cluster) []admission.Request {
	base := in.Template
	base.AlwaysValidate = true
	var requests []admission.Request
	if len(in.Objects) == 0 {
		for _, old := range in.Old {
			base.Old = old
			requests = append(requests, base)
		}
		return requests
	}
	byID, byName := map[object.ID][]*object.Object{}, map[string][]*object.Object{}
	for _, old := range in.Old {
		byID[old.ID] = append(byID[old.ID], old)
		byName[old.Name] = append(byName[old.Name], old)
	}
	for _, o := range in.Objects {
		request := base
		request.Object = o
		if len(in.Old) == 1 {
			request.Old = in.Old[0]
		} else if same := byID[o.ID]; same != nil {
			request.Old = same[0]
		} else if len(in.Old) > 0 {
			request = paired(cluster, request, byName[o.Name])
		}
		requests = append(requests, request)
	}
	return requests
}

// paired gives the request the first old object that it can be an update of.
func paired(cluster *admission.Cluster, request admission.Request, namesakes []*object.Object) admission.Request {
	for _, old := range namesakes {
		candidate := request
		candidate.Old = old
		if _, err := cluster.Target(candidate); err == nil {
			return candidate
		}
	}
	if request.Operation == "" {
		request.Operation = admission.Update
	}
	return request
}

func refusal(request admission.Request, in Input, err error) finding.Finding {
	o := request.Subject()
	if unknown, ok := errors.AsType[*admission.UnknownKindError](err); ok {
		return unknown.Finding(o, "Pass the kind's CustomResourceDefinition with --policy or --schemas.")
	}
	message, resolution := fmt.Sprintf("%s: %v", o.ID,
		err), "Correct the objects, or the flags that describe the request."
	if request.Old == nil && len(in.Old) > 0 {
		message = fmt.Sprintf("%s: --old holds no object of this kind, namespace and name", o.ID)
		resolution = "Add its old state to that file, or evaluate it apart as a CREATE."
	}
	return finding.NewError("policy/request", o.Origin.Locate("metadata.name"), message, resolution)
}
