package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission/vap"
)

const (
	policyGroup = "admissionregistration.k8s.io"
	rbacGroup   = "rbac.authorization.k8s.io"
)

var (
	policyKind     = schema.GroupKind{Group: policyGroup, Kind: "ValidatingAdmissionPolicy"}
	bindingKind    = schema.GroupKind{Group: policyGroup, Kind: "ValidatingAdmissionPolicyBinding"}
	mutatorKind    = schema.GroupKind{Group: policyGroup, Kind: "MutatingAdmissionPolicy"}
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
)

func groupKind(o *object.Object) schema.GroupKind {
	return schema.GroupKind{Group: o.Group, Kind: o.Kind}
}

// Config describes a cluster.
type Config struct {
	// Kubernetes is a version such as "1.34". Empty means DefaultKubernetes.
	Kubernetes string
	// Objects is what the cluster holds. Its policies, bindings, params, Namespaces,
	// definitions and RBAC count. Of two objects with one ID, the later does.
	Objects []*object.Object
	// Catalog holds the kinds that have no definition among Objects. Nil means the built-in ones.
	Catalog *catalog.Catalog
}

// Cluster answers requests as one cluster would. It is safe for concurrent use.
type Cluster struct {
	engine      *Engine
	minor       int
	catalog     *catalog.Catalog
	objects     []*object.Object
	definitions map[schema.GroupKind]*object.Object
	namespaces  map[string]*object.Object
	// policies are in order of name.
	policies []*boundPolicy

	policyDigest func() object.Digest
	roles        func() *roleTable
}

// boundPolicy is a policy with what this cluster gives it.
type boundPolicy struct {
	*vap.Policy
	source   *object.Object
	bindings []binding
	// named is set when a binding names the policy, even one that cannot be stored.
	named bool
	// paramKind is nil when the policy takes no params, or their kind is not served.
	paramKind *resource
	params    []*object.Object
}

type binding struct {
	*vap.Binding
	source *object.Object
}

// Cluster returns a view of one cluster. It leaves out the policies and
// bindings that a server would refuse to store, and reports them.
func (e *Engine) Cluster(config Config) (*Cluster, finding.List) {
	c := &Cluster{
		engine: e, catalog: cmp.Or(config.Catalog, catalog.Builtin()), objects: config.Objects,
		definitions: map[schema.GroupKind]*object.Object{}, namespaces: map[string]*object.Object{},
	}
	c.policyDigest, c.roles = sync.OnceValue(c.digestPolicies), sync.OnceValue(c.readRoles)

	var findings finding.List
	var err error
	if c.minor, err = minorOf(cmp.Or(config.Kubernetes, DefaultKubernetes)); err != nil {
		c.minor, _ = minorOf(DefaultKubernetes)
		findings = append(findings, finding.NewError("kubernetes/version", finding.Location{}, err.Error(), "Write the major and the minor version."))
	}
	var defined []catalog.Kind
	policies, bindings := map[string]*object.Object{}, map[string]*object.Object{}
	for _, o := range config.Objects {
		switch groupKind(o) {
		case policyKind:
			policies[o.Name] = o
		case bindingKind:
			bindings[o.Name] = o
		case namespaceKind:
			c.namespaces[o.Name] = o
		case definitionKind:
			if kind, ok := catalog.FromCRD(o.Content); ok {
				defined = append(defined, kind)
				c.definitions[schema.GroupKind{Group: kind.Group, Kind: kind.Kind}] = o
			}
		case mutatorKind:
			findings = append(findings, warn(o, "policy/mutating", "kind",
				"precast does not run it, so validating policies see objects without its changes",
				"Write its changes into the objects, or compare with a real server by `precast policy test --kubeconfig`.")...)
		}
	}
	c.catalog = c.catalog.With(defined...)
	findings = append(findings, c.addPolicies(policies)...)
	return c, append(findings, c.addBindings(bindings, policies)...)
}

func (c *Cluster) addPolicies(policies map[string]*object.Object) finding.List {
	var findings finding.List
	for _, name := range slices.Sorted(maps.Keys(policies)) {
		o := policies[name]
		if problems := c.unstorable(o); len(problems) > 0 {
			findings = append(findings, problems.Findings(o)...)
			continue
		}
		compiled, _ := c.engine.policy(o, c.minor)
		p := &boundPolicy{Policy: compiled, source: o}
		c.policies = append(c.policies, p)
		if p.Spec.ParamKind != nil && !c.findParams(p) {
			findings = append(findings, warn(o, "policy/unknown-param-kind", "spec.paramKind",
				fmt.Sprintf("the cluster does not serve %s %s, so the policy fails on all that it matches", p.Spec.ParamKind.APIVersion, p.Spec.ParamKind.Kind),
				"Add the kind's CustomResourceDefinition, or correct spec.paramKind.")...)
		}
	}
	return findings
}

func (c *Cluster) addBindings(bindings, policies map[string]*object.Object) finding.List {
	var findings finding.List
	for _, name := range slices.Sorted(maps.Keys(bindings)) {
		o := bindings[name]
		p := c.policy(object.Text(o.Content, "spec", "policyName"))
		if p != nil {
			p.named = true
		}
		if problems := c.unstorable(o); len(problems) > 0 {
			findings = append(findings, problems.Findings(o)...)
			continue
		}
		b, _ := c.engine.binding(o)
		if p != nil {
			p.bindings = append(p.bindings, binding{b, o})
		} else if policies[b.Spec.PolicyName] == nil {
			findings = append(findings, warn(o, "policy/missing-policy", "spec.policyName",
				fmt.Sprintf("there is no policy %q, so the binding has no effect", b.Spec.PolicyName),
				finding.DidYouMean(b.Spec.PolicyName, slices.Sorted(maps.Keys(policies)))+"Add the policy, or correct its name.")...)
		}
	}
	return findings
}

// unstorable returns why a server would refuse a policy, a binding or a definition.
func (c *Cluster) unstorable(o *object.Object) (problems problem.List) {
	if kind, err := c.resourceOf(o); err == nil {
		if problems = kind.unserved(); len(problems) > 0 {
			return problems
		}
	}
	switch groupKind(o) {
	case policyKind:
		_, problems = c.engine.policy(o, c.minor)
	case bindingKind:
		_, problems = c.engine.binding(o)
	case definitionKind:
		_, problems = c.engine.definition(o)
	}
	return problems
}

func warn(o *object.Object, rule, path, message, resolution string) finding.List {
	return problem.List{{Rule: rule, Path: path, Message: message, Resolution: resolution, Warning: true}}.Findings(o)
}

func (c *Cluster) policy(name string) *boundPolicy {
	i, found := slices.BinarySearchFunc(c.policies, name, func(p *boundPolicy, name string) int { return cmp.Compare(p.Name, name) })
	if !found {
		return nil
	}
	return c.policies[i]
}

// Locate returns the line of the policy or the binding behind a failure.
func (c *Cluster) Locate(f Failure) finding.Location {
	p := c.policy(f.Policy)
	switch {
	case p == nil || p.source.Origin == nil:
		return finding.Location{}
	case f.Validation >= 0:
		return p.source.Origin.Locate(fmt.Sprintf("spec.validations[%d].expression", f.Validation))
	}
	return p.source.Origin.Locate("metadata.name")
}

// Validation is one of the validations of a cluster's policies.
type Validation struct {
	Policy     string
	Index      int
	Expression string
	At         finding.Location
}

// Validations lists the validations of all policies, bound or not.
func (c *Cluster) Validations() []Validation {
	var all []Validation
	for _, p := range c.policies {
		for i, v := range p.Spec.Validations {
			all = append(all, Validation{p.Name, i, v.Expression, c.Locate(Failure{Policy: p.Name, Validation: i})})
		}
	}
	return all
}
