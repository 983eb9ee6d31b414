package gatekeeper

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/frameworks/constraint/pkg/apis/constraints"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/match"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/types"
	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/admission/celpolicy"
	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/check/strict"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// enforcementPoints are where Gatekeeper refuses a request: its webhook, and the admission policies that it generates.
var enforcementPoints = []string{"validation.gatekeeper.sh", "vap.k8s.io"}

var actions = map[string]v1.ValidationAction{"deny": v1.Deny, "warn": v1.Warn, "dryrun": v1.Audit}

// policy is a template with its constraints.
type policy struct {
	*template
	program  *webhook.Policy
	problems []webhook.Problem
	// constraints are those that are in force.
	constraints []*constraint
}

type constraint struct {
	name string
	// index is its place among the objects of its policy.
	index             int
	match             match.Match
	actions           []v1.ValidationAction
	text              string
	mentionsNamespace bool
}

// newPolicy takes a template's object, and then those of its constraints.
func newPolicy(ctx context.Context, api *admission.Cluster, t *template, objects []*object.Object) *policy {
	p := &policy{template: t, problems: webhook.About(0, t.problems...)}
	if t.definition == nil {
		return p
	}
	code := source{Template: objects[0].Content, Constraints: map[int]map[string]any{}}
	for i, o := range objects[1:] {
		c, problems := readConstraint(ctx, api, o)
		p.problems = append(p.problems, webhook.About(i+1, problems...)...)
		if len(problems) == 0 && len(c.actions) > 0 {
			p.problems = append(p.problems, webhook.About(i+1, misnamedKinds(c.match)...)...)
			c.index, c.text = i+1, t.code+strings.ToLower(fmt.Sprintf("%v", o.Content["spec"]))
			c.mentionsNamespace = strings.Contains(t.code, "namespaceobject")
			p.constraints, code.Constraints[c.index] = append(p.constraints, c), o.Content
		}
	}
	program, problems := sandbox.Compile(code)
	p.program, p.problems = program, append(p.problems, problems...)
	p.constraints = slices.DeleteFunc(p.constraints, func(c *constraint) bool {
		return webhook.Disables(problems, 0) || webhook.Disables(problems, c.index)
	})
	return p
}

// readConstraint returns the problems that keep a constraint from being in force.
func readConstraint(ctx context.Context, api *admission.Cluster, o *object.Object) (*constraint, finding.List) {
	problems, err := api.Check(ctx, o)
	if err != nil {
		return nil, finding.List{refusal("kind", err)}
	}
	// A server only warns of an unknown field, but the tools that apply refuse it.
	problems = slices.DeleteFunc(problems, func(p finding.Finding) bool {
		return !p.IsError() && p.Rule != strict.RuleUnknownField
	})
	if len(problems) > 0 {
		return nil, problems.Strict()
	}
	c := &constraint{name: o.Name}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Map(o.Content, "spec", "match"), &c.match)
	if err != nil {
		return nil, finding.List{refusal("spec.match", err)}
	}
	if c.match.Source == string(types.SourceTypeGenerated) {
		return nil, finding.List{webhook.NotRun("spec.match.source", "precast runs no ExpansionTemplate")}
	}
	c.actions, problems = actionsOf(o)
	return c, problems
}

func actionsOf(o *object.Object) (found []v1.ValidationAction, problems finding.List) {
	path := "spec.enforcementAction"
	names := []string{cmp.Or(object.Text(o.Content, "spec", "enforcementAction"), "deny")}
	if constraints.IsEnforcementActionScoped(names[0]) {
		path = "spec.scopedEnforcementActions"
		byPoint, err := constraints.GetEnforcementActionsForEP(&unstructured.Unstructured{Object: o.Content},
			enforcementPoints)
		if err != nil {
			return nil, finding.List{refusal(path, err)}
		}
		names = slices.Concat(slices.Collect(maps.Values(byPoint))...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if actions[name] == "" {
			problems = append(problems, finding.NewError(webhook.RuleUnstorable, finding.Field(path),
				fmt.Sprintf("Gatekeeper refuses the enforcement action %q", name),
				finding.DidYouMean(name, slices.Sorted(maps.Keys(actions)))+"Write deny, warn or dryrun."))
		}
		found = append(found, actions[name])
	}
	return found, problems
}

// misnamedKinds warns of the two slips that Gatekeeper stores: a resource for a kind, and a version in a group.
func misnamedKinds(m match.Match) (problems finding.List) {
	warn := func(path, name, remedy string) {
		problems = append(problems, finding.NewWarning(admission.RuleUnknownResource, finding.Field(path),
			fmt.Sprintf("no object has %q there, so it matches nothing", name), remedy))
	}
	for i, entry := range m.Kinds {
		for j, kind := range entry.Kinds {
			if kind != "*" && kind == strings.ToLower(kind) {
				warn(fmt.Sprintf("spec.match.kinds[%d].kinds[%d]", i, j), kind,
					"Write the kind as an object has it, such as Pod.")
			}
		}
		for j, group := range entry.APIGroups {
			if group == "v1" || group == "core" || strings.Contains(group, "/") {
				warn(fmt.Sprintf("spec.match.kinds[%d].apiGroups[%d]", i, j), group,
					`Write the group with no version. That of a Pod is "".`)
			}
		}
	}
	return problems
}

// matches picks a request if either of its objects fits, as Gatekeeper does.
func matches(m match.Match, review *admission.Review) bool {
	return slices.ContainsFunc([]map[string]any{review.Object, review.Old}, func(content map[string]any) bool {
		if content == nil {
			return false
		}
		isMatch, _ := match.Matches(&m, &match.Matchable{
			Object: &unstructured.Unstructured{Object: content}, Namespace: review.Namespace,
			Source: types.SourceTypeOriginal,
		})
		return isMatch
	})
}

// readsNamespace reports whether the verdict on a request rests on the labels of its Namespace.
func (c *constraint) readsNamespace(review *admission.Review) bool {
	inAnyNamespace := c.match
	inAnyNamespace.NamespaceSelector = nil
	selectsByLabel := celpolicy.SelectsByNamespaceLabel(&v1.MatchResources{
		NamespaceSelector: c.match.NamespaceSelector,
	})
	return (selectsByLabel || c.mentionsNamespace) && matches(inAnyNamespace, review)
}
