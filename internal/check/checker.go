// Package check holds the checks that a cluster's final objects go through:
// admission with Kubernetes' own rules, the guardrails, the project's Rego and others.
//
// Most objects are equal across a fleet, so verdicts are remembered by content.
// They name fields and not lines, as equal objects may come from different files.
package check

import (
	"cmp"
	"slices"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/gatekeeper"
	"github.com/precast-run/precast/internal/check/guardrail"
	"github.com/precast-run/precast/internal/check/kyverno"
	"github.com/precast-run/precast/internal/check/rego"
	"github.com/precast-run/precast/internal/check/schemas"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/tree"
)

const (
	rulePolicyFile = "policy/file"

	// cacheSize bounds each cache. What many clusters share is used often, and so stays.
	cacheSize = 8192
)

// Config is what a project says about policies.
type Config struct {
	Tree *tree.Tree
	// Tests among the Policies are passed over.
	Policies manifest.Policies
	// User applies the output.
	User admission.User
	// Catalog holds the kinds that have no CRD on a cluster. Nil means the built-in ones.
	Catalog *catalog.Catalog
	// Schemas are for the kinds that have no CRD on a cluster. Nil means the built-in ones.
	Schemas *schemas.Set
	// External objects exist in the clusters. Group is ignored, and an empty Namespace matches any.
	External []object.ID
	// IsFragment is set for files that have no project, and so no way to say which Namespaces and
	// classes a cluster has.
	IsFragment bool
	// ForcedNamespace is the one that a flag gives to all the objects, if it does.
	ForcedNamespace string
	// IsFollowed is set if the clusters are all that some entry paths lead to.
	IsFollowed bool
	// Sibling, if set, is a checker whose answers to requests this one shares.
	// Their keys cover all that they depend on.
	Sibling *Checker
}

// Checker checks clusters against a project's policies. It is safe for concurrent use.
type Checker struct {
	Config
	// Data is what the data files among the policies hold.
	Data map[string]any

	engine *admission.Engine
	// existing are the objects among the policies, which every cluster has and nothing deploys.
	existing   []*object.Object
	external   map[object.ID]bool
	guardrails *guardrail.Checker
	gatekeeper *gatekeeper.Loader
	kyverno    *kyverno.Loader
	// assumedFilters are Kyverno's resource filters where a cluster does not show its own.
	assumedFilters string
	rego           []userRego

	answers        memo.Cache[requestKey, *answer]
	openShift      memo.Cache[object.Digest, finding.List]
	schemaProblems memo.Cache[schemaKey, finding.List]
}

// New reads and compiles the policies. Even with errors it returns a checker,
// which lacks the policies that have them, so that a run reports all it can.
func New(config Config) (*Checker, finding.List) {
	config.Catalog = cmp.Or(config.Catalog, catalog.Builtin())
	kinds := slices.Concat(gatekeeper.Kinds(), kyverno.Kinds(), config.Schemas.Kinds())
	config.Catalog = config.Catalog.With(slices.DeleteFunc(kinds, func(kind catalog.Kind) bool {
		_, isKnown := config.Catalog.Lookup(kind.Group, kind.Kind)
		return isKnown
	})...)
	c := &Checker{
		Config:         config,
		engine:         admission.NewEngine(),
		answers:        memo.New[requestKey, *answer](cacheSize),
		openShift:      memo.New[object.Digest, finding.List](cacheSize),
		schemaProblems: memo.New[schemaKey, finding.List](cacheSize),
		gatekeeper:     gatekeeper.NewLoader(),
		kyverno:        kyverno.NewLoader(),
		assumedFilters: kyverno.DefaultFilters,
		external:       map[object.ID]bool{},
	}
	var findings finding.List
	if sibling := config.Sibling; sibling != nil {
		c.engine, c.answers, c.guardrails = sibling.engine, sibling.answers, sibling.guardrails
		c.gatekeeper, c.kyverno = sibling.gatekeeper, sibling.kyverno
	} else {
		c.guardrails, findings = guardrail.NewChecker(guardrail.Sources())
	}
	for _, id := range config.External {
		c.external[object.ID{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}] = true
	}
	data, problems := manifest.ReadData(config.Tree, config.Policies.Data)
	c.Data = data
	plain, plainProblems := c.readPolicies(config.Policies.Files)
	combined, combinedProblems := c.readPolicies(config.Policies.Combined)
	findings = slices.Concat(findings, problems, plainProblems, combinedProblems)
	findings = append(findings, c.addRego(rego.Program{Sources: plain, Data: data})...)
	return c, append(findings, c.addRego(rego.Program{Sources: combined, Data: data, IsCombined: true})...)
}

// readPolicies returns the Rego among some files, and adds the objects in the others to what every cluster has.
func (c *Checker) readPolicies(files []string) (sources []rego.Source, findings finding.List) {
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		data, err := c.Tree.ReadText(file)
		switch {
		case err != nil:
			findings = append(findings, finding.NewError(rulePolicyFile, finding.StartOf(file),
				"the file cannot be read: "+err.Error(), "Make it readable, or take it out of spec.policies."))
		case !manifest.IsRego(file):
			findings = append(findings, c.addExisting(file, data)...)
		case !rego.IsTest(file):
			sources = append(sources, rego.Source{File: file, Data: data})
		}
	}
	return sources, findings
}
