package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/check/admission/celpolicy"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// boundPolicy is a policy with what this cluster gives it.
type boundPolicy struct {
	*celpolicy.Policy
	source   *object.Object
	bindings []binding
	// named is set when a binding names the policy, even one that cannot be stored.
	named bool
	// paramResource is nil when the policy takes no params, or their kind is not served.
	paramResource *resource
	params        []*object.Object
}

type binding struct {
	*celpolicy.Binding
	source *object.Object
}

// policyName identifies a policy or a binding.
type policyName struct{ kind, name string }

func (a policyName) compare(b policyName) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
}

func (c *Cluster) addPolicies(policies map[policyName]*object.Object) finding.List {
	var findings finding.List
	for _, name := range slices.SortedFunc(maps.Keys(policies), policyName.compare) {
		o := policies[name]
		if problems := c.unstorable(o); len(problems) > 0 {
			findings = append(findings, notStored(o, problems)...)
			continue
		}
		r, _ := c.resourceOf(o)
		compiled, _ := c.engine.policy(r, o, c.minor)
		p := &boundPolicy{Policy: compiled, source: o}
		c.policies = append(c.policies, p)
		if p.ParamKind != nil && !c.findParams(p) {
			findings = append(findings, warn(o, "policy/unknown-param-kind", "spec.paramKind",
				fmt.Sprintf("the cluster does not serve %s %s, so the policy fails on all that it matches",
					p.ParamKind.APIVersion, p.ParamKind.Kind),
				"Add the kind's CustomResourceDefinition, or correct spec.paramKind.")...)
		}
	}
	return findings
}

func (c *Cluster) addBindings(bindings, policies map[policyName]*object.Object) finding.List {
	var findings finding.List
	for _, name := range slices.SortedFunc(maps.Keys(bindings), policyName.compare) {
		o := bindings[name]
		wanted := policyName{strings.TrimSuffix(o.Kind, "Binding"), object.Text(o.Content, "spec", "policyName")}
		p := c.policy(wanted)
		if p != nil {
			p.named = true
		}
		if problems := c.unstorable(o); len(problems) > 0 {
			findings = append(findings, notStored(o, problems)...)
			continue
		}
		if p != nil {
			r, _ := c.resourceOf(o)
			b, _ := c.engine.binding(r, o, c.minor)
			p.bindings = append(p.bindings, binding{b, o})
		} else if policies[wanted] == nil {
			findings = append(findings, warn(o, "policy/missing-policy", "spec.policyName",
				fmt.Sprintf("there is no policy %q, so the binding has no effect", wanted.name),
				finding.DidYouMean(wanted.name, namesOfKind(policies, wanted.kind))+
					"Add the policy, or correct its name.")...)
		}
	}
	return findings
}

// notStored only warns of a mutating policy in a version that the cluster lacks.
// Such a cluster most often just names no version.
func notStored(o *object.Object, problems finding.List) finding.List {
	if problems[0].Rule != ruleUnserved || !strings.HasPrefix(o.Kind, MutatingPolicy) {
		return o.Place(problems...)
	}
	return warn(o, "policy/mutating", "apiVersion",
		problems[0].Message+"\nso it is not run, and later checks see objects without its changes",
		"Give the cluster its version of Kubernetes, or write the object in a version that the cluster serves.")
}

func namesOfKind(policies map[policyName]*object.Object, kind string) []string {
	var names []string
	for policy := range policies {
		if policy.kind == kind {
			names = append(names, policy.name)
		}
	}
	slices.Sort(names)
	return names
}

// unstorable returns why a server would refuse a policy, a binding or a definition.
func (c *Cluster) unstorable(o *object.Object) finding.List {
	r, err := c.resourceOf(o)
	if err != nil {
		return nil
	}
	problems := r.unserved()
	switch {
	case len(problems) > 0:
	case isPolicy(o):
		_, problems = c.engine.policy(r, o, c.minor)
	case isBinding(o):
		_, problems = c.engine.binding(r, o, c.minor)
	case groupKind(o) == definitionKind:
		_, problems = c.engine.definition(o, c.minor)
	}
	return problems
}

func (c *Cluster) policy(name policyName) *boundPolicy {
	i, found := slices.BinarySearchFunc(c.policies, name, func(p *boundPolicy, name policyName) int {
		return policyName{p.source.Kind, p.Name}.compare(name)
	})
	if !found {
		return nil
	}
	return c.policies[i]
}

// policyOf returns the server's own policy behind a failure, or nil.
func (c *Cluster) policyOf(f Failure) *boundPolicy {
	if f.Mutating {
		return c.policy(policyName{MutatingPolicy, f.Policy})
	}
	return c.policy(policyName{ValidatingPolicy, f.Policy})
}

// Locate returns the line of the policy behind a failure.
func (c *Cluster) Locate(f Failure) finding.Location {
	var source *object.Object
	if p := c.webhookPolicies[f.Source]; p != nil {
		source = p.Source
	} else if p := c.policyOf(f); p != nil {
		source = p.source
	}
	switch {
	case source == nil || source.Origin == nil:
		return finding.Location{}
	case f.Validation >= 0:
		return source.Origin.Locate(fmt.Sprintf("spec.validations[%d].expression", f.Validation))
	default:
		return source.Origin.Locate("metadata.name")
	}
}

// ExpressionOf returns the validation that a failure comes from, as it ran, if one does.
func (c *Cluster) ExpressionOf(f Failure) string {
	if p := c.policyOf(f); f.Kind == "" && p != nil && p.Validating != nil && f.Validation >= 0 {
		return p.Validating.Policy.Spec.Validations[f.Validation].Expression
	}
	return f.Expression
}

// Validation is one of the validations of a cluster's policies.
type Validation struct {
	Policy string
	// Source is set for a webhook's policy, and Index is -1 for a constraint.
	Source     object.ID
	Index      int
	Expression string
	At         finding.Location
}

// Validations lists the validations of all policies, bound or not.
func (c *Cluster) Validations() []Validation {
	var all []Validation
	add := func(policy string, source object.ID, index int, expression string) {
		at := c.Locate(Failure{Policy: policy, Source: source, Validation: index})
		all = append(all, Validation{policy, source, index, expression, at})
	}
	for _, p := range c.policies {
		if p.Validating == nil {
			continue
		}
		for i, v := range p.Validating.Policy.Spec.Validations {
			add(p.Name, object.ID{}, i, v.Expression)
		}
	}
	for _, w := range c.webhooks {
		for _, p := range w.Policies {
			if len(p.Validations) == 0 {
				add(p.Source.Name, p.Source.ID, -1, "")
			}
			for i, expression := range p.Validations {
				add(p.Source.Name, p.Source.ID, i, expression)
			}
		}
	}
	return all
}
