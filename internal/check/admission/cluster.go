package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/check/kubernetes"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

const (
	policyGroup = "admissionregistration.k8s.io"
	rbacGroup   = "rbac.authorization.k8s.io"
)

// The kinds of policy, each of which has a binding of its name plus "Binding".
const (
	ValidatingPolicy = "ValidatingAdmissionPolicy"
	MutatingPolicy   = "MutatingAdmissionPolicy"
)

// RuleFeatureGate is the rule of gates with which no server would start.
const RuleFeatureGate = "kubernetes/feature-gate"

// PolicyKinds lists both.
var PolicyKinds = []string{ValidatingPolicy, MutatingPolicy}

var (
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
)

func groupKind(o *object.Object) schema.GroupKind {
	return schema.GroupKind{Group: o.Group, Kind: o.Kind}
}

// isPolicy and isBinding are true of both the validating and the mutating kind.
func isPolicy(o *object.Object) bool {
	return o.Group == policyGroup && slices.Contains(PolicyKinds, o.Kind)
}

func isBinding(o *object.Object) bool {
	policyKind, found := strings.CutSuffix(o.Kind, "Binding")
	return found && o.Group == policyGroup && slices.Contains(PolicyKinds, policyKind)
}

// Config describes a cluster.
type Config struct {
	// Kubernetes is a version such as "1.34". Empty means generators.DefaultKubernetes.
	Kubernetes string
	// FeatureGates are those that its API server is started with.
	FeatureGates kubernetes.Gates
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
	gates       kubernetes.Gates
	catalog     *catalog.Catalog
	objects     []*object.Object
	definitions map[schema.GroupKind]*object.Object
	namespaces  map[string]*object.Object
	// policies are in order of kind and name.
	policies        []*boundPolicy
	pluginObjects   pluginObjects
	webhooks        []*Webhook
	webhookPolicies map[object.ID]*WebhookPolicy
	mutators        []mutator

	policyDigest, webhookDigest func() object.Digest
	roles                       func() *roleTable
}

// Cluster returns a view of one cluster. It leaves out the policies and
// bindings that a server would refuse to store, and reports them.
func (e *Engine) Cluster(config Config) (*Cluster, finding.List) {
	c := &Cluster{
		engine: e, catalog: cmp.Or(config.Catalog, catalog.Builtin()), objects: config.Objects,
		definitions: map[schema.GroupKind]*object.Object{}, namespaces: map[string]*object.Object{},
		pluginObjects: pluginObjects{}, webhookPolicies: map[object.ID]*WebhookPolicy{},
	}
	c.webhookDigest = sync.OnceValue(c.digestWebhooks)
	c.policyDigest, c.roles = sync.OnceValue(c.digestPolicies), sync.OnceValue(c.readRoles)

	var findings finding.List
	var err error
	if c.minor, err = minorOf(cmp.Or(config.Kubernetes, generators.DefaultKubernetes)); err != nil {
		c.minor, _ = minorOf(generators.DefaultKubernetes)
		findings = append(findings, finding.NewError("kubernetes/version", finding.Location{}, err.Error(),
			"Write the major and the minor version."))
	}
	if err := config.FeatureGates.Check(c.minor); err != nil {
		findings = append(findings, finding.NewError(RuleFeatureGate, finding.Location{},
			fmt.Sprintf("Kubernetes 1.%d refuses the cluster's feature gates: %v", c.minor, err),
			"Correct or remove the gate, or name the cluster's version."))
	} else if len(config.FeatureGates) > 0 {
		// fmt prints a map in order.
		c.gates, c.engine = config.FeatureGates, e.gated.Get(fmt.Sprint(config.FeatureGates), NewEngine)
	}
	var defined []catalog.Kind
	policies, bindings := map[policyName]*object.Object{}, map[policyName]*object.Object{}
	for _, o := range config.Objects {
		switch {
		case isPolicy(o):
			policies[policyName{o.Kind, o.Name}] = o
		case isBinding(o):
			bindings[policyName{o.Kind, o.Name}] = o
		case groupKind(o) == namespaceKind:
			c.namespaces[o.Name] = o
		case groupKind(o) == definitionKind:
			if kind, ok := catalog.FromCRD(o.Content); ok {
				defined = append(defined, kind)
				c.definitions[schema.GroupKind{Group: kind.Group, Kind: kind.Kind}] = o
			}
		case IsOfOtherEngine(o):
			c.mutators = append(c.mutators, mutatorsOf(o)...)
		default:
			c.pluginObjects.add(o)
		}
	}
	c.catalog = c.catalog.With(defined...)
	defer c.Emulate()()
	findings = append(findings, c.addPolicies(policies)...)
	return c, append(findings, c.addBindings(bindings, policies)...)
}

// Emulate holds Kubernetes' feature gates at the cluster's version until release is called. Each request
// does so for itself; holding them over many spares a mixed fleet from switching between them.
func (c *Cluster) Emulate() (release func()) {
	return kubernetes.EmulateWith(c.minor, c.gates)
}

// Prober returns what finds the gates that the cluster has off.
func (c *Cluster) Prober() *kubernetes.Prober {
	return kubernetes.NewProber(c.minor, c.gates)
}

func warn(o *object.Object, rule, path, message, resolution string) finding.List {
	return finding.List{o.Warning(rule, path, message, resolution)}
}
