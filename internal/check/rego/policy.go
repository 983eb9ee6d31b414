package rego

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"

	"github.com/precast-run/precast/internal/core/finding"
)

// stepLimit bounds the work of all rules on one input. It counts expressions
// and not seconds, so that a slow or busy machine gives the same verdict.
const stepLimit = 25_000_000

// entryName matches the rules that are evaluated: conftest's, and the same with a prefix for a whole cluster.
var entryName = regexp.MustCompile(`^(cluster_)?(deny|violation|warn)(?:_(\w*))?$`)

// Where a rule finds each of the [Facts].
var (
	clusterFacts = ast.MustParseRef("data.precast.cluster")
	appName      = ast.MustParseRef("data.precast.app")
	fileName     = ast.MustParseRef("data.conftest.file")
)

// Facts say where an input belongs.
type Facts struct {
	Cluster map[string]any    `json:"cluster"`
	App     string            `json:"app"`
	File    map[string]string `json:"file"`
}

// Rule is a deny, violation or warn rule, with all its definitions.
type Rule struct {
	// Package is dotted, such as "main".
	Package, Name string
	Warning       bool
	// At is the first definition.
	At finding.Location

	// suffix is the name by which an exception refers to the rule.
	suffix            string
	query, exceptions ast.Body
	// runaway spares every further input the wait for the step limit.
	runaway atomic.Bool
}

func (r *Rule) String() string {
	return r.Package + "." + r.Name
}

// Outline is what a caller needs to know of a policy.
type Outline struct {
	// ObjectRules take one object as their input, and ClusterRules all objects of a cluster.
	ObjectRules, ClusterRules []*Rule
	// These are set when the results may depend on each of the facts.
	ReadsCluster, ReadsApp, ReadsFile bool
	InputFields                       Fields
}

func (o Outline) rules(scope Scope) []*Rule {
	if scope == WholeCluster {
		return o.ClusterRules
	}
	return o.ObjectRules
}

func (o Outline) readsFacts() bool {
	return o.ReadsCluster || o.ReadsApp || o.ReadsFile
}

// Policy is a set of compiled rules. It is safe for concurrent use.
type Policy struct {
	Outline
	// StepLimit is how many expressions the rules may evaluate for one input. Zero means any number.
	StepLimit int64

	compiler *ast.Compiler
	store    storage.Store
	reading  storage.Transaction
}

func newPolicy(compiler *ast.Compiler, u *uses, store storage.Store) (*Policy, error) {
	p := &Policy{compiler: compiler, store: store, StepLimit: stepLimit}
	p.ReadsCluster, p.ReadsApp, p.ReadsFile = u.reads(clusterFacts), u.reads(appName), u.reads(fileName)
	for _, read := range u.input {
		p.InputFields.add(read.ref)
	}
	var err error
	// Nothing writes to the store, so one transaction serves every evaluation.
	if p.reading, err = p.store.NewTransaction(context.Background()); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, definition := range definitions(compiler) {
		parts := entryName.FindStringSubmatch(nameOf(definition))
		if parts == nil || len(definition.Head.Args) > 0 {
			continue
		}
		rule := &Rule{
			Package: packageOf(definition.Module), Name: parts[0], Warning: parts[2] == "warn",
			suffix: parts[3], At: locate(definition.Location),
		}
		if seen[rule.String()] {
			continue
		}
		seen[rule.String()] = true
		if err := p.prepare(rule, definition.Module.Package.Path, parts[1]+"exception"); err != nil {
			return nil, err
		}
		if parts[1] == "" {
			p.ObjectRules = append(p.ObjectRules, rule)
		} else {
			p.ClusterRules = append(p.ClusterRules, rule)
		}
	}
	return p, nil
}

func (p *Policy) prepare(rule *Rule, pkg ast.Ref, exceptionName string) (err error) {
	if rule.query, err = p.queryFor(pkg.Append(ast.StringTerm(rule.Name))); err != nil {
		return err
	}
	if exceptions := pkg.Append(ast.StringTerm(exceptionName)); len(p.compiler.GetRules(exceptions)) > 0 {
		rule.exceptions, err = p.queryFor(exceptions)
	}
	return err
}

// answer is the variable that a query binds to its rule's value.
const answer = ast.Var("answer")

func (p *Policy) queryFor(rule ast.Ref) (ast.Body, error) {
	expr := ast.Equality.Expr(ast.NewTerm(rule), ast.NewTerm(answer))
	if p.readsFacts() {
		// The query's own input is then a pair, which spares each cluster a store.
		expr.With = []*ast.With{
			{Target: ast.NewTerm(clusterFacts.Copy()), Value: ast.MustParseTerm("input[1].cluster")},
			{Target: ast.NewTerm(appName.Copy()), Value: ast.MustParseTerm("input[1].app")},
			{Target: ast.NewTerm(fileName.Copy()), Value: ast.MustParseTerm("input[1].file")},
			{Target: ast.MustParseTerm("input"), Value: ast.MustParseTerm("input[0]")},
		}
	}
	return p.compiler.QueryCompiler().Compile(ast.NewBody(expr))
}

// definitions returns every rule definition, in the order of files and lines.
func definitions(compiler *ast.Compiler) []*ast.Rule {
	var all []*ast.Rule
	for _, file := range slices.Sorted(maps.Keys(compiler.Modules)) {
		all = append(all, compiler.Modules[file].Rules...)
	}
	return all
}

func nameOf(definition *ast.Rule) string {
	return definition.Head.Ref()[0].Value.String()
}

func packageOf(module *ast.Module) string {
	return strings.TrimPrefix(module.Package.Path.String(), "data.")
}
