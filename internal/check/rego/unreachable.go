package rego

import (
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/precast-run/precast/internal/core/finding"
)

// uses is what the rules of a policy read, tests aside. It shows the rules
// that compile and still can never report anything.
type uses struct {
	compiler    *ast.Compiler
	program     Program
	rules       []*ast.Rule
	data, input []use
	// readsContents is set if some rule names the key under which combined input has its objects.
	readsContents bool
}

type use struct {
	ref ast.Ref
	at  finding.Location
}

func usesOf(compiler *ast.Compiler, program Program) *uses {
	u := &uses{compiler: compiler, program: program}
	for _, rule := range definitions(compiler) {
		if name := nameOf(rule); strings.HasPrefix(name, "test_") || strings.HasPrefix(name, "todo_test_") {
			continue
		}
		u.rules = append(u.rules, rule)
		ast.WalkTerms(rule, func(term *ast.Term) bool {
			u.readsContents = u.readsContents || term.Equal(ast.InternedTerm("contents"))
			ref, _ := term.Value.(ast.Ref)
			if len(ref) == 0 {
				return false
			}
			found := use{ref, locate(rule.Location)}
			if term.Location != nil && term.Location.File == rule.Location.File {
				found.at = locate(term.Location)
			}
			if ref.HasPrefix(ast.DefaultRootRef) {
				u.data = append(u.data, found)
			} else if ref.HasPrefix(ast.InputRootRef) {
				u.input = append(u.input, found)
			}
			return false
		})
	}
	return u
}

// overlap reports whether reading one of two documents may read the other.
func overlap(a, b ast.Ref) bool {
	a, b = a.ConstantPrefix(), b.ConstantPrefix()
	return a.HasPrefix(b) || b.HasPrefix(a)
}

func (u *uses) reads(document ast.Ref) bool {
	return slices.ContainsFunc(u.data, func(d use) bool { return overlap(d.ref, document) })
}

func (u *uses) neverRuns(p *Policy) finding.List {
	findings := u.unusedRules(slices.Concat(p.ObjectRules, p.ClusterRules))
	defined := []ast.Ref{clusterFacts, appName, fileName}
	for _, rule := range u.rules {
		defined = append(defined, documentOf(rule))
	}
	for key := range u.program.Data {
		defined = append(defined, ast.DefaultRootRef.Append(ast.StringTerm(key)))
	}
	for _, d := range u.data {
		if !slices.ContainsFunc(defined, func(document ast.Ref) bool { return overlap(d.ref, document) }) {
			findings = append(findings, finding.NewWarning(ruleNeverRuns, d.at,
				fmt.Sprintf("nothing defines %s, so this expression is always undefined", d.ref.ConstantPrefix()),
				"Correct the name, or name the file that has the data, with --data or under spec.policies."))
		}
	}
	if !u.program.IsCombined && len(u.input) > 0 && !slices.ContainsFunc(u.input, u.readsPlainInput) {
		findings = append(findings, finding.NewWarning(ruleNeverRuns, u.input[0].at,
			"these rules expect an admission review or conftest's combined input, and get the object itself",
			"Read the object from input, as in input.kind. "+
				"For combined input, pass --combine, or set combine: true under spec.policies."))
	}
	return findings.Merged()
}

func (u *uses) readsPlainInput(input use) bool {
	if len(input.ref) < 2 {
		return !u.readsContents
	}
	key, isNamed := input.ref[1].Value.(ast.String)
	if !isNamed {
		return !u.readsContents
	}
	return key != "review" && key != "request"
}

func documentOf(rule *ast.Rule) ast.Ref {
	return rule.Module.Package.Path.Append(ast.StringTerm(nameOf(rule)))
}

// unusedRules reports packages that nothing runs or reads, and misspelt rule names in the others.
func (u *uses) unusedRules(entries []*Rule) finding.List {
	const naming = "Name the rule deny, violation or warn, with an optional suffix as in deny_root."
	var findings finding.List
	reported := map[string]bool{}
	for _, rule := range u.rules {
		pkg, name := packageOf(rule.Module), nameOf(rule)
		runs := slices.ContainsFunc(entries, func(entry *Rule) bool { return entry.Package == pkg })
		stem, _, _ := strings.Cut(strings.TrimPrefix(name, "cluster_"), "_")
		meant, misspelt := finding.Closest(stem, []string{"deny", "denied", "violation", "warn", "warning"})
		switch {
		case reported[pkg]:
		case !runs && !u.reads(rule.Module.Package.Path):
			reported[pkg] = true
			findings = append(findings, finding.NewWarning(ruleNeverRuns, locate(rule.Location),
				fmt.Sprintf("the package %s never runs: it has no deny, violation or warn rule, "+
					"and no other package reads it", pkg), naming))
		case runs && misspelt && len(stem) > 3 && len(rule.Head.Args) == 0 && !entryName.MatchString(name) &&
			!u.reads(documentOf(rule)):
			findings = append(findings, finding.NewWarning(ruleNeverRuns, locate(rule.Location),
				fmt.Sprintf("the rule %s.%s never runs: its name only resembles %q, and no other rule reads it", pkg,
					name, meant), naming))
		}
	}
	if len(entries) == 0 {
		for _, module := range u.compiler.Modules {
			if len(reported) == 0 {
				findings = append(findings, finding.NewWarning(ruleNeverRuns, locate(module.Package.Location),
					"no Rego file among the policies has a deny, violation or warn rule", naming))
			}
		}
		return findings.Strict()
	}
	return findings
}
