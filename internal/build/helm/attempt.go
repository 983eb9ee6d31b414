package helm

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/precast-run/precast/internal/build/vendored"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/worker"
)

// rendering is the work on one release.
type rendering struct {
	*Engine
	*Release
	cluster *Cluster
}

// outcome is one run of the templates.
type outcome struct {
	answer
	Output
	// unknownHooks are the objects that Helm leaves out, since it does not know when they would run.
	unknownHooks []*document.Node
	findings     finding.List
	passedLimit  bool
}

func (r *rendering) attempt(values *document.Node, v variant) outcome {
	found, err := r.ask(values, v)
	for err == nil && len(found.Failures) == 1 && found.Failures[0].Schema != "" {
		if findings := r.addSchema(found.Failures[0]); findings != nil {
			return outcome{findings: findings}
		}
		found, err = r.ask(values, v)
	}
	result := outcome{answer: found, passedLimit: errors.Is(err, worker.ErrLimit)}
	switch {
	case result.passedLimit:
		result.findings = r.failure(ruleTemplate, r.At,
			"the chart's templates did not finish within "+job.Limits.String(),
			"Look for a range, an include or a repetition that grows without bound.")
	case err != nil:
		result.findings = r.failure(ruleTemplate, r.At, "cannot start the process that runs templates: "+err.Error(),
			"Run precast where it may start a copy of itself.")
	case len(found.Failures) > 0:
		for _, f := range found.Failures {
			result.findings = append(result.findings, r.locateFailure(f, values)...)
		}
	default:
		r.readOutputs(&result, values)
	}
	return result
}

func (r *rendering) ask(values *document.Node, v variant) (answer, error) {
	v.IsUnknown = r.AllowsChance
	question := request{
		Name: r.Name, NameTemplate: r.NameTemplate, Namespace: r.Namespace, SkipSchema: r.SkipSchema, Variant: v,
		Assignments: r.Assignments, BuildMetadata: r.BuildMetadata,
	}
	// JSON gives the worker the floats that Helm reads from a file.
	question.Values, _ = json.Marshal(values.Value())
	question.Kubernetes, question.APIVersions = r.capabilities(question.Values)
	schemas := r.Chart.schemas.snapshot()
	key, _ := json.Marshal([]any{question, r.Chart.digest, slices.Sorted(maps.Keys(schemas))})
	return r.answers.Get(sha256.Sum256(key), func() (answer, error) {
		question.Files, question.Schemas = r.Chart.files, schemas
		return job.Do(question)
	})
}

// changes reports whether the templates print anything else in a variant, or fail.
func (r *rendering) changes(values *document.Node, v variant, first outcome) bool {
	found, err := r.ask(values, v)
	return err != nil || !slices.Equal(found.Outputs, first.Outputs)
}

// addSchema gives the chart the locked copy of a schema that it refers to.
func (r *rendering) addSchema(f failure) finding.List {
	remote, at := vendored.Remote{Sort: vendored.File, URL: f.Schema}, r.placeOf(f.File, 1, 1).At("")
	r.Copies.Want(remote, at)
	_, data, err := r.Copies.Read(remote)
	if err != nil {
		rule, advice := vendored.Explain(err, RuleNotLocked, vendored.Advice)
		return r.failure(rule, at, "the chart's schema refers to another: "+err.Error(), advice)
	}
	r.Chart.schemas.add(f.Schema, data)
	return nil
}

// placeOf returns the place for a line of one of the chart's files.
// In an archive that is where its version was chosen, since nothing else there can be edited.
func (r *rendering) placeOf(file, line, column int) document.Position {
	own, origin := document.Position{Line: line, Column: column}, r.Chart.origins[file]
	if own.File = origin.path; !origin.isPacked {
		return own
	}
	version := document.PositionOf(cmp.Or(origin.version, r.Version, r.At))
	version.Template = new(own.At(""))
	return version
}

func (r *rendering) failure(rule string, at finding.Location, message, resolution string) finding.List {
	f := finding.NewError(rule, at, "the release "+r.Name+": "+message, resolution)
	if isAtRelease := at == r.At || at.Template != nil && at.File == r.At.File; !isAtRelease {
		f.Related = []finding.Related{{Location: r.At, Note: "the release is here"}}
	}
	return finding.List{f}
}

func (r *rendering) warning(rule string, at finding.Location, message, resolution string) finding.List {
	findings := r.failure(rule, at, message, resolution)
	findings[0].Severity = finding.Warning
	return findings
}

func (r *rendering) locateFailure(f failure, values *document.Node) finding.List {
	if f.IsMalformed && f.Line > 0 {
		if findings := r.syntaxErrors(f.File); findings != nil {
			return findings
		}
	}
	at := cmp.Or(r.Version, r.At)
	if f.Line > 0 {
		at = r.placeOf(f.File, f.Line, 1).At("")
	}
	for _, key := range f.Keys {
		if field := values.Field(key); field != nil && isWritten(*field) {
			values, at = field.Value, field.Position().At("")
		} else if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(values.Items) {
			values, at = values.Items[i], values.Items[i].Locate("")
		} else {
			break
		}
	}
	return r.failure(f.Rule, at, f.Message, f.Resolution)
}

// syntaxErrors reads one of the chart's files again, since Helm's own errors have no line.
func (r *rendering) syntaxErrors(file int) (findings finding.List) {
	_, mistakes := document.ParseLoosely(r.Chart.origins[file].path, r.Chart.files[file].Data)
	for _, mistake := range mistakes {
		at := r.placeOf(file, mistake.Line, mistake.Column).At("")
		findings = append(findings, r.failure(ruleChart, at, mistake.Message, mistake.Resolution)...)
	}
	return findings
}
