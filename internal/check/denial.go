package check

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/waiver"
	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

const (
	ruleDenied = "policy/denied"
	ruleWarned = "policy/warned"
)

// denial words a policy's refusal to create, update or delete an object.
func (s *server) denial(o, old *object.Object, failure policyFailure) finding.Finding {
	subject, action, resolution := cmp.Or(o, old), "it", "Change the input so that the object meets the policy."
	switch {
	case failure.to.kind != "":
		action = failure.to.String()
	case o == nil:
		action, resolution = "its deletion",
			"Put the object back, or first make the change that the policy asks for in a commit of its own."
	case old != nil && old.Digest() != o.Digest():
		action, resolution = "this change", cmp.Or(o.Advice, resolution)
	}
	f := s.policyFinding(subject, ruleDenied, "denies "+action, failure)
	f.Resolution = resolution + "\nTo go ahead regardless, " + waiver.Hint(ruleDenied+":"+failure.Policy, subject.ID)
	return f
}

func (s *server) warning(o *object.Object, failure policyFailure) finding.Finding {
	if failure.Doubt != "" {
		return s.doubtfulDenial(o, failure)
	}
	verb := "warns"
	if failure.to.kind != "" {
		verb += " of " + failure.to.String()
	}
	f := s.policyFinding(o, ruleWarned, verb, failure)
	f.Severity = finding.Warning
	f.Resolution = "Change the input so that the object meets the policy."
	return f
}

func (s *server) doubtfulDenial(o *object.Object, failure policyFailure) finding.Finding {
	action := "it"
	if failure.to.kind != "" {
		action = failure.to.String()
	}
	f := s.policyFinding(o, ruleDenied, "may deny "+action, failure)
	f.Severity, f.IsLive = finding.Warning, false
	f.Message += "\n" + failure.Doubt
	f.Resolution = "Change the input so that the object meets the policy. If the cluster admits it as it is, " +
		waiver.Hint(ruleDenied+":"+failure.Policy, o.ID)
	return f
}

func (s *server) policyFinding(o *object.Object, rule, verb string, failure policyFailure) finding.Finding {
	message := fmt.Sprintf("the policy %s %s: %s", failure.Policy, verb, failure.Message)
	if failure.Binding != "" && failure.Binding != failure.Policy {
		message = fmt.Sprintf("the policy %s, bound by %s, %s: %s", failure.Policy, failure.Binding, verb,
			failure.Message)
	}
	f := o.Error(rule, failure.to.path(s.fieldJudged(failure.Failure)), message, "")
	f.Policy, f.IsLive = failure.Policy, true
	if at := s.api.Locate(failure.Failure); at.File != "" {
		f.Related = []finding.Related{{Location: at, Note: "the policy is here"}}
	}
	return f
}

// fieldRead matches a chain of fields on the object. The last group is set if the chain ends in a call.
var fieldRead = regexp.MustCompile(`(?:^|[^\w.])object((?:\.\??\w+)+)(\()?`)

// fieldJudged returns the one field that a validation is about, so that the
// finding lands on the line that set it. It is empty if there are several or none.
func (s *server) fieldJudged(failure admission.Failure) (field string) {
	for _, match := range fieldRead.FindAllStringSubmatch(s.api.ExpressionOf(failure), -1) {
		read := strings.ReplaceAll(match[1], "?", "")
		if match[2] != "" {
			read = read[:strings.LastIndexByte(read, '.')]
		}
		read = strings.TrimPrefix(read, ".")
		if _, deeper := fieldpath.CutPrefix(read, field); deeper {
			field = read
		} else if _, shallower := fieldpath.CutPrefix(field, read); !shallower {
			return ""
		}
	}
	return field
}
