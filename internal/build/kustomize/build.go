package kustomize

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/precast-run/precast/internal/build/helm"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/tree"
	"github.com/precast-run/precast/internal/core/worker"
)

// Kustomize builds one thing at a time, prints warnings, and has no switch that keeps it offline.
// A worker has no git on its PATH.
var job = worker.NewJob("kustomize", limits, func(r request) ([]byte, error) {
	http.DefaultTransport = downloads(r.Downloads)
	return runKustomize(r)
})

var limits = worker.Limits{Time: 2 * time.Minute, Memory: 1 << 30}

// Builder reads and builds the kustomizations of a tree. It is safe for concurrent use.
type Builder struct {
	tree *tree.Tree
	helm *helm.Engine
	// answers spares a comparison the second build of files that have not changed.
	answers memo.Pairs[object.Digest, []byte, error]
}

// NewBuilder returns a builder for the kustomizations of a tree.
func NewBuilder(files *tree.Tree, charts *helm.Engine) *Builder {
	return &Builder{tree: files, helm: charts, answers: memo.NewPairs[object.Digest, []byte, error](2048)}
}

// In returns a builder for another tree, which shares this one's results.
func (b *Builder) In(files *tree.Tree, charts *helm.Engine) *Builder {
	return &Builder{tree: files, helm: charts, answers: b.answers}
}

// Build returns what `kustomize build --enable-helm` prints. Each field is at the line that set it.
// Namespace is where the objects that name none will go.
func (b *Builder) Build(k *Kustomization, cluster *helm.Cluster, namespace string) ([]*document.Node, finding.List) {
	t := b.newTracer(k, cluster)
	objects := t.visit(k.root, nil, "")
	if t.findings.HasErrors() {
		return nil, t.findings
	}
	output, err := b.run(t, k.entries())
	if err != nil {
		return nil, b.explain(t, err)
	}
	printed, mistakes := document.Parse("", output)
	findings := slices.Concat(t.findings, t.idleEntries(objects))
	for _, f := range mistakes {
		f.Location, f.Related = k.At, nil
		findings = append(findings, f)
	}
	var documents []*document.Node
	positions := newPlacer(k, objects)
	for _, doc := range printed {
		content := doc.Content()
		o := &builtObject{placer: positions, traced: positions.claim(object.IDOf(content)), content: content}
		doc = o.placed()
		findings = append(findings, droppedItems(o.edits, o.origin, content)...)
		if o.isHook {
			isKept, more := t.admitHook(doc)
			if !isKept {
				continue
			}
			findings = append(findings, more...)
		}
		if o.release != nil {
			findings = append(findings, checkNamespace(doc, o.release, namespace)...)
		}
		documents = append(documents, doc)
	}
	return documents, findings
}

// run builds with no patches but the entries.
func (b *Builder) run(t *tracer, entries []*document.Node) ([]byte, error) {
	question := t.request(entries)
	question.Folder, question.Turns, question.Downloads = path.Join(t.mount, t.root.folder()), t.turns, t.downloads
	key, _ := json.Marshal(question) // It holds only text and bytes.
	return b.answers.Get(sha256.Sum256(key), func() ([]byte, error) { return job.Do(question) })
}

func (b *Builder) explain(t *tracer, err error) finding.List {
	switch {
	case errors.Is(err, worker.ErrLimit):
		return finding.List{finding.NewError(t.rule(ruleInvalid), t.At,
			"kustomize did not finish within "+job.Limits.String(), "Split the kustomization.")}
	case t.unparsed.HasErrors():
		return t.unparsed
	}
	// With fewer patches a build may fail in another way, which says nothing about this failure.
	at := t.culprit(func(entries []*document.Node) bool {
		_, again := b.run(t, entries)
		return again != nil && sameFailure(again, err)
	})
	return finding.List{finding.NewError(t.rule(ruleInvalid), at,
		"kustomize cannot build "+t.root.folder()+": "+t.tidy(err),
		"Correct it so that `kustomize build` succeeds. A patch with no target must name an object by its kind, "+
			"name and namespace.")}
}

func sameFailure(a, b error) bool {
	const enough = 24
	end := func(err error) string { return err.Error()[max(len(err.Error())-enough, 0):] }
	return end(a) == end(b)
}
