package input

import (
	"errors"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/worker"
)

type cueAnswer struct {
	Value    *document.Node
	Findings finding.List
}

var cueJob = worker.NewJob("cue", worker.Usual, func(files []File) (cueAnswer, error) {
	value, findings := evaluateCUE(files)
	return cueAnswer{Value: value, Findings: findings}, nil
})

// evaluate unifies the files of one CUE package, which may import CUE's
// standard library alone, and returns its value.
func evaluate(files []File) (*document.Node, finding.List) {
	at := finding.StartOf(files[0].Name)
	answer, err := cueJob.Do(files)
	switch {
	case errors.Is(err, worker.ErrLimit):
		return nil, finding.List{finding.NewError(ruleLimit, at,
			"the CUE did not evaluate within "+cueJob.Limits.String(),
			"Look for a comprehension, range or repetition that grows without bound, or split the package.")}
	case err != nil:
		return nil, finding.List{
			finding.NewError(ruleCUE, at, "cannot start the process that evaluates CUE: "+err.Error(),
				"Run precast where it may start a copy of itself, or export the CUE to YAML first."),
		}
	}
	// A tree loses its indexes on its way from the worker.
	answer.Value.Walk(func(_ string, n *document.Node) { n.IndexKeys() })
	return answer.Value, answer.Findings
}
