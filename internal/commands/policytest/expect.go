package policytest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// unmatched is what a suite calls a request that is allowed because no policy applies.
const unmatched admission.Verdict = "unmatched"

// expectation mirrors #PolicyTestExpectation.
type expectation struct {
	Verdict          admission.Verdict `json:"verdict"`
	Policy           string            `json:"policy"`
	Binding          string            `json:"binding"`
	Message          string            `json:"message"`
	MessageContains  string            `json:"messageContains"`
	Reason           string            `json:"reason"`
	Warnings         []string          `json:"warnings"`
	Audits           []string          `json:"audits"`
	AuditAnnotations map[string]string `json:"auditAnnotations"`
	Object           map[string]any    `json:"object"`
}

func (l *suiteLoader) expectation(n *document.Node) expectation {
	var e expectation
	l.decode(n.Without("object"), &e)
	if given := n.Get("object"); !given.IsNull() {
		if e.Object = object.Map(l.document(given).Value()); e.Verdict != admission.Allow && e.Verdict != unmatched {
			l.fail(given, "object cannot be checked when the verdict is "+string(e.Verdict),
				"Remove it: a server stores no such object.")
		}
	}
	for _, key := range []string{"policy", "binding", "reason", "message", "messageContains"} {
		applies := e.Verdict == admission.Deny || e.Verdict == admission.Invalid && strings.HasPrefix(key, "message")
		if given := n.Get(key); !given.IsNull() && !applies {
			l.fail(given, fmt.Sprintf("%s cannot be checked when the verdict is %s", key, e.Verdict),
				"Remove it. The message of a warning goes under warnings.")
		}
	}
	return e
}

func verdictOf(r *admission.Result) admission.Verdict {
	if r.Verdict == admission.Allow && !r.Matched {
		return unmatched
	}
	return r.Verdict
}

// unmet returns a line for each way in which a result is not as expected.
func (e *expectation) unmet(r *admission.Result) []string {
	if got := verdictOf(r); got != e.Verdict {
		return append([]string{fmt.Sprintf("expected %s, got %s", e.Verdict, got)}, reasons(r)...)
	}
	var lines []string
	switch e.Verdict {
	case admission.Deny:
		lines = e.unmetDenial(r)
	case admission.Invalid:
		if !slices.ContainsFunc(reasons(r), e.acceptsMessage) {
			lines = append([]string{"expected " + e.wantedMessage() + ", got"}, reasons(r)...)
		}
	}
	if got := messages(r.Warnings); !sameTexts(got, e.Warnings) {
		lines = append(lines, fmt.Sprintf("expected the warnings %q, got %q", e.Warnings, got))
	}
	if got := messages(r.Audits); e.Audits != nil && !sameTexts(got, e.Audits) {
		lines = append(lines, fmt.Sprintf("expected the audits %q, got %q", e.Audits, got))
	}
	if e.AuditAnnotations != nil && !maps.Equal(r.AuditAnnotations, e.AuditAnnotations) {
		lines = append(lines,
			fmt.Sprintf("expected the audit annotations %q, got %q", e.AuditAnnotations, r.AuditAnnotations))
	}
	if e.Object != nil {
		lines = append(lines, differences("", e.Object, r.Object)...)
	}
	return lines
}

// differences holds a value to an expected one, in which a map need not have every key and null
// stands for an absent one.
func differences(path string, want, got any) []string {
	var lines []string
	wantItems, isList := want.([]any)
	switch fields := object.Map(want); {
	case fields != nil && object.Map(got) != nil:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			lines = append(lines, differences(fieldpath.Child(path, key), fields[key], object.Get(got, key))...)
		}
	case isList && len(wantItems) == len(object.List(got)):
		for i, item := range object.List(got) {
			lines = append(lines, differences(fieldpath.Index(path, i), wantItems[i], item)...)
		}
	case !object.Equal(want, got):
		lines = append(lines, fmt.Sprintf("expected %s to be %s, got %s", cmp.Or(path, "the object"),
			finding.Show(want), finding.Show(got)))
	}
	return lines
}

func (e *expectation) unmetDenial(r *admission.Result) []string {
	i := slices.IndexFunc(r.Denials, func(f admission.Failure) bool {
		return (e.Policy == "" || f.Policy == e.Policy) && (e.Binding == "" || f.Binding == e.Binding)
	})
	if i < 0 {
		return append([]string{"expected a denial by " + strings.TrimSpace(e.Policy+" "+e.Binding) + ", got"},
			reasons(r)...)
	}
	var lines []string
	if got := r.Denials[i].Message; !e.acceptsMessage(got) {
		lines = append(lines, "expected "+e.wantedMessage(), fmt.Sprintf("got the message %q", got))
	}
	if got := r.Denials[i].Reason; e.Reason != "" && got != e.Reason {
		lines = append(lines, fmt.Sprintf("expected the reason %s, got %s", e.Reason, got))
	}
	return lines
}

func (e *expectation) acceptsMessage(message string) bool {
	return (e.Message == "" || message == strings.TrimSpace(e.Message)) && strings.Contains(message, e.MessageContains)
}

func (e *expectation) wantedMessage() string {
	if e.Message != "" {
		return fmt.Sprintf("the message %q", strings.TrimSpace(e.Message))
	}
	return fmt.Sprintf("a message that contains %q", e.MessageContains)
}

// reasons says why a result is what it is.
func reasons(r *admission.Result) []string {
	if verdictOf(r) == unmatched {
		return []string{"no policy, with its binding and its matchConditions, applies to this request"}
	}
	var lines []string
	for _, f := range r.Denials {
		lines = append(lines, f.AsDenial())
	}
	for _, f := range r.Warnings {
		if f.Doubt != "" {
			lines = append(lines, f.AsWarning())
		}
	}
	for _, p := range r.Problems {
		if p.IsError() {
			lines = append(lines, p.Message)
		}
	}
	return lines
}

func messages(failures []admission.Failure) []string {
	var texts []string
	for _, f := range failures {
		texts = append(texts, f.Message)
	}
	return texts
}

func sameTexts(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
