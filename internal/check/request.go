package check

import (
	"context"
	"slices"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/schemas"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/snapshot"
)

// API is a cluster's API server, for requests that a user describes.
type API struct {
	*admission.Cluster
	change *Change
}

// API starts a server that holds some objects, and knows some more kinds. The findings say what it would not store.
func (c *Checker) API(
	ctx context.Context, cluster generators.Cluster, held []*object.Object, kinds ...catalog.Kind,
) (*API, finding.List) {
	knowing := *c
	knowing.Catalog = c.Catalog.With(kinds...)
	// A policy is tried as it is written, however its engine may be installed.
	knowing.assumedFilters = ""
	change := knowing.newChange(ctx, nil, &snapshot.Snapshot{Cluster: cluster}, held)
	return &API{change.api, change}, slices.Concat(change.unstorable, change.notRun)
}

// SchemaProblems returns what a kind's schema says to an admitted object, if the server has no definition of the kind.
func (a *API) SchemaProblems(ctx context.Context, request admission.Request, result *admission.Result) finding.List {
	if result.Object == nil || request.Object == nil || request.Subresource != "" || a.HasDefinition(result.ID) {
		return nil
	}
	schema, unusable := a.change.Schemas.Find(request.Object)
	if schema == nil {
		return unusable
	}
	return schema.Check(ctx, schemas.Write{Object: request.Object.With(result.Object), Old: request.Old})
}

// Judge is the admission check for one request. The result is the server's own, with what the kind's schema
// says, and what the server would say to the pods and other objects that controllers then make.
func (a *API) Judge(ctx context.Context, request admission.Request) (*admission.Result, error) {
	result, err := a.Admit(ctx, request)
	if err != nil || result.Object == nil || result.Verdict == admission.Invalid || request.Subresource != "" {
		return result, err
	}
	whole := &answer{problems: slices.Concat(result.Problems, a.SchemaProblems(ctx, request, result))}
	defer a.Emulate()()
	s := newServer(a.change)
	s.readNamespaces()
	whole.addFailures(result, dependent{})
	s.addDependents(ctx, whole, request.Object, result, s.namespace(result.ID.Namespace))
	result.Problems, result.Matched = whole.problems, whole.isMatched
	result.Denials, result.Warnings = worded(whole.denials), worded(whole.warnings)
	result.Decide()
	return result, whole.err
}

// worded says in each failure's message which dependent it is about.
func worded(failures []policyFailure) (plain []admission.Failure) {
	for _, f := range failures {
		if f.to.kind != "" {
			f.Message = "for " + f.to.String() + ": " + f.Message
		}
		plain = append(plain, f.Failure)
	}
	return plain
}
