// Package problem says why a server would refuse an object. A problem names a
// field and no file, so one serves every object that has the same content.
package problem

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// Problem is one thing that is wrong with an object.
type Problem struct {
	Rule string
	// Path is the field, and Message includes it.
	Path, Message, Resolution string
	// Line counts from 1 within a field that holds a program, and is 0 otherwise.
	Line int
	// Warning is set when a server would take the object all the same.
	Warning bool
	// Old is set when the problem lies in the old object of a request.
	Old bool
}

// List is the problems of one object.
type List []Problem

// FromFieldErrors keeps the server's wording, and gives the problems a stable order.
func FromFieldErrors(rule, resolution string, errs field.ErrorList) List {
	var list List
	for _, err := range errs {
		p := Problem{Rule: rule, Path: err.Field, Message: err.Error(), Resolution: resolution}
		if err.Field == "<nil>" || err.Field == "" {
			p.Path, p.Message = "", err.ErrorBody()
		}
		list = append(list, p)
	}
	slices.SortFunc(list, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(list)
}

// FromMetadataErrors is FromFieldErrors for names, labels, annotations and finalizers.
func FromMetadataErrors(errs field.ErrorList) List {
	return FromFieldErrors("kubernetes/invalid-metadata", "Correct the value: a server would refuse the object.", errs)
}

// Refuses reports whether any problem is more than a warning.
func (l List) Refuses() bool {
	return slices.ContainsFunc(l, func(p Problem) bool { return !p.Warning })
}

// Findings places the problems in the input that made the object.
func (l List) Findings(o *object.Object) finding.List {
	var findings finding.List
	for _, p := range l {
		f := finding.NewError(p.Rule, p.locate(o.Origin), o.String()+": "+p.Message, p.Resolution)
		if p.Warning {
			f.Severity = finding.Warning
		}
		findings = append(findings, f)
	}
	return findings
}

// nodeFinder is an origin that can show how a field was written.
type nodeFinder interface {
	Find(path string) (*document.Node, finding.Location)
}

func (p Problem) locate(origin object.Origin) finding.Location {
	if origin == nil {
		return finding.Location{Path: p.Path}
	}
	if finder, ok := origin.(nodeFinder); ok && p.Line > 0 {
		// Only a literal block keeps the lines of its text apart.
		if node, at := finder.Find(p.Path); node != nil && node.Block {
			at.Line, at.Column = at.Line+p.Line, 1
			return at
		}
	}
	return origin.Locate(p.Path)
}
