// Package rego compiles and evaluates Rego policies that follow conftest's
// conventions, as a pure function of their input.
package rego

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
)

const (
	ruleImpure       = "rego/impure"
	ruleNeverRuns    = "rego/never-runs"
	ruleEvaluation   = "rego/evaluation"
	ruleBuiltinError = "rego/builtin-error"
)

// The rules of Rego that does not compile, and of Rego that passes a limit.
const (
	RuleCompile   = "rego/compile"
	RuleTimeLimit = "rego/time-limit"
)

// Source is a Rego file. File names it in findings.
type Source struct {
	File string
	Data []byte
}

// Program is the Rego that is compiled together.
type Program struct {
	Sources []Source
	// Data is what the rules read under data, besides one another.
	Data map[string]any
	// IsCombined gives the plain rules all of a cluster's objects at once, as conftest's --combine does.
	IsCombined bool
}

func (p Program) store() storage.Store {
	if len(p.Data) == 0 {
		return inmem.New()
	}
	return inmem.NewFromObject(p.Data)
}

// IsTest reports whether a file holds Rego tests, going by OPA's naming convention.
func IsTest(file string) bool {
	return strings.HasSuffix(file, "_test.rego")
}

// Compile returns a program's policy, or nil if it has errors. A user's program belongs in a [Sandbox].
func Compile(program Program) (*Policy, finding.List) {
	sources := program.Sources
	modules, findings := parse(sources)
	if findings.HasErrors() {
		return nil, findings
	}
	compiler := newCompiler(capabilities())
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compileFindings(sources[0].File, compiler.Errors)
	}
	uses := usesOf(compiler, program)
	policy, err := newPolicy(compiler, uses, program.store())
	if err != nil {
		return nil, compileFindings(sources[0].File, err)
	}
	if findings = uses.neverRuns(policy); findings.HasErrors() {
		return nil, findings
	}
	return policy, findings
}

func newCompiler(allowed *ast.Capabilities) *ast.Compiler {
	return ast.NewCompiler().WithCapabilities(allowed).WithUseTypeCheckAnnotations(false)
}

// ImpureBuiltins names the built-ins that no policy may call.
func ImpureBuiltins() (names []string) {
	for _, builtin := range ast.Builtins {
		if impure(builtin) {
			names = append(names, builtin.Name)
		}
	}
	return names
}

// impure reports whether a built-in depends on the network, the clock, chance or the environment.
func impure(builtin *ast.Builtin) bool {
	// OPA does not mark the certificate checks, although they compare expiry dates with the clock.
	return builtin.Nondeterministic || strings.HasPrefix(builtin.Name, "crypto.x509.parse_and_verify_certificates")
}

var capabilities = sync.OnceValue(func() *ast.Capabilities {
	// The capabilities of v0 take both syntaxes, and lack the newer features of v1.
	allowed := ast.CapabilitiesForThisVersion(ast.CapabilitiesRegoVersion(ast.RegoV0))
	allowed.Features = slices.Concat(allowed.Features, ast.CapabilitiesForThisVersion().Features)
	allowed.Builtins = slices.DeleteFunc(slices.Clone(allowed.Builtins), impure)
	allowed.AllowNet = []string{}
	return allowed
})

func parse(sources []Source) (map[string]*ast.Module, finding.List) {
	modules := make(map[string]*ast.Module, len(sources))
	var findings finding.List
	for _, source := range sources {
		text, problems := document.CheckText(source.File, source.Data)
		problems = append(problems, checkNesting(source.File, text)...)
		if findings = append(findings, problems...); problems.HasErrors() {
			continue
		}
		module, err := parseEitherVersion(source.File, string(text))
		if err != nil {
			findings = append(findings, compileFindings(source.File, err)...)
			continue
		}
		modules[source.File] = module
	}
	return modules, findings
}

// parseEitherVersion reads Rego v1, or else v0. A file that is neither gets v1's errors.
func parseEitherVersion(file, text string) (*ast.Module, error) {
	module, err := ast.ParseModuleWithOpts(file, text, ast.ParserOptions{RegoVersion: ast.RegoV1})
	if err == nil && module == nil {
		return nil, errors.New("the file has no package")
	}
	// A v0 file that imports the newer keywords parses as v1, and may still call built-ins that v1 dropped.
	if err == nil && !slices.ContainsFunc(module.Imports, importsFutureKeywords) {
		return module, nil
	}
	if older, olderErr := ast.ParseModuleWithOpts(file, text,
		ast.ParserOptions{RegoVersion: ast.RegoV0}); olderErr == nil {
		return older, nil
	}
	return module, err
}

func importsFutureKeywords(imported *ast.Import) bool {
	return strings.HasPrefix(imported.Path.String(), "future.keywords")
}

// compileFindings locates OPA's errors. Those that have no place go to the start of file.
func compileFindings(file string, err error) finding.List {
	var all ast.Errors
	var one *ast.Error
	switch {
	case errors.As(err, &all):
	case errors.As(err, &one):
		all = ast.Errors{one}
	default:
		all = ast.Errors{{Message: err.Error()}}
	}
	var findings finding.List
	for _, e := range all {
		at := finding.StartOf(file)
		if e.Location != nil && e.Location.File != "" {
			at = locate(e.Location)
		}
		findings = append(findings, compileFinding(e, at))
	}
	return findings.Merged()
}

func compileFinding(e *ast.Error, at finding.Location) finding.Finding {
	resolution := "Correct the Rego at this line."
	if name, undefined := strings.CutPrefix(e.Message, "undefined function "); undefined {
		if builtin := ast.BuiltinMap[name]; builtin != nil && impure(builtin) {
			return finding.NewError(ruleImpure, at,
				fmt.Sprintf("%s is switched off: a policy may not depend on the network, the clock, "+
					"chance or the environment", name),
				"Commit the facts that the rule needs, as a data file.")
		}
		var names []string
		for _, builtin := range capabilities().Builtins {
			names = append(names, builtin.Name)
		}
		resolution = cmp.Or(strings.TrimSpace(finding.DidYouMean(name, names)),
			"Define the function, or add the file that does.")
	}
	message := "the Rego does not compile: " + e.Message
	if e.Details != nil && e.Code != ast.ParseErr {
		message += "\n" + strings.Join(e.Details.Lines(), "\n")
	}
	return finding.NewError(RuleCompile, at, message, resolution)
}

func locate(at *ast.Location) finding.Location {
	return finding.Location{File: at.File, Line: max(at.Row, 1), Column: max(at.Col, 1)}
}
