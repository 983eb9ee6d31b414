package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/finding"
)

// The rules about what an image holds, whatever it is used with.
const (
	RuleImage        = "provider/invalid-image"
	RuleMetadata     = "provider/invalid-metadata"
	RuleUnknownField = "provider/unknown-field"
	RuleMissingWheel = "provider/missing-wheel"
	RuleCorruptWheel = "provider/corrupt-wheel"
	RuleFileConflict = "provider/file-conflict"
)

// Problem is a mistake in a provider, or between several. Every one is told
// in the same form: what failed, for which providers, why, and what to do.
type Problem struct {
	Rule    string
	Warning bool
	// Of holds the indexes of the providers that take part. It is empty if the distribution is at fault.
	Of                          []int
	Headline, Cause, Resolution string
}

// Message returns all of the problem but its resolution.
func (p Problem) Message(uses []Use) string {
	var b strings.Builder
	b.WriteString(p.Headline)
	for _, i := range p.Of {
		b.WriteString("\nProvider: " + uses[i].String())
	}
	b.WriteString("\nCause: " + strings.ReplaceAll(p.Cause, "\n", "\n       "))
	return b.String()
}

// Finding returns the problem as a finding at a place.
func (p Problem) Finding(uses []Use, at finding.Location) finding.Finding {
	if p.Warning {
		return finding.NewWarning(p.Rule, at, p.Message(uses), p.Resolution)
	}
	return finding.NewError(p.Rule, at, p.Message(uses), p.Resolution)
}

// InImage returns the problem that a finding about a file in a provider's image is to its user.
func InImage(f finding.Finding, of int) Problem {
	headline := "the provider's metadata is invalid"
	switch f.Rule {
	case RuleMissingWheel:
		headline = "a wheel of the provider is missing"
	case RuleUnknownField:
		headline = "the provider's metadata has an unknown field"
	}
	return Problem{
		Rule: f.Rule, Warning: f.Severity == finding.Warning, Of: []int{of}, Headline: headline,
		Cause:      fmt.Sprintf("%s, line %d: %s", f.File, f.Line, f.Message),
		Resolution: f.Resolution + " Then rebuild the image.",
	}
}

// Failed reports whether any problem is an error.
func Failed(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning })
}
