package policyeval

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/core/finding"
)

// note is a failure as the text form shows it.
type note struct {
	action string
	admission.Failure
	at finding.Location
}

// WriteText writes the results for people.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	for _, result := range r.Results {
		fmt.Fprintf(&text, "%-7s %s", result.Verdict, result.id)
		if result.Verdict == admission.Allow && !result.Matched {
			text.WriteString(" (no policy matched)")
		}
		text.WriteString("\n")
		if len(result.MutatedBy) > 0 {
			fmt.Fprintf(&text, "  mutated by %s\n", strings.Join(result.MutatedBy, ", "))
		}
		for _, change := range result.Changes {
			fmt.Fprintf(&text, "    %s: %s\n", change.Path, cmp.Or(change.Note, change.Lines, finding.Show(change.To)))
		}
		for _, n := range result.notes {
			fmt.Fprintf(&text, "  %s: %s\n    policy %s", n.action, strings.ReplaceAll(n.Message, "\n", "\n      "),
				n.Policy)
			if n.Binding != "" {
				fmt.Fprintf(&text, ", binding %s", n.Binding)
			}
			if n.Param != "" {
				fmt.Fprintf(&text, ", param %s", n.Param)
			}
			fmt.Fprintf(&text, ", at %s\n", n.at)
			if n.action == "warning" && n.Doubt != "" {
				fmt.Fprintf(&text, "    It would deny, but %s.\n", n.Doubt)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(result.AuditAnnotations)) {
			fmt.Fprintf(&text, "  audit annotation %s: %s\n", key, result.AuditAnnotations[key])
		}
	}
	for line := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(w, finding.Printable(strings.TrimSuffix(line, "\n"))); err != nil {
			return err
		}
	}
	return nil
}
