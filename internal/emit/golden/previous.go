package golden

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/emit/gittree"
	"github.com/precast-run/precast/internal/emit/output"
	"github.com/precast-run/precast/internal/load/project"
)

// Previous is the golden files that a render is compared with. It is safe for concurrent use.
type Previous struct {
	// folder is the golden folder's path in the project.
	folder string
	// committed holds the files of a commit by their path in the folder, and is nil for those on disk.
	committed map[string][]byte
	onDisk    func(name string) ([]byte, error)
	// parsed holds objects by the digest of their text, as most are alike across a fleet. It is
	// small because each is large, and what clusters share is used often enough to stay.
	parsed memo.Pairs[object.Digest, []*object.Object, bool]
}

// OpenPrevious finds the golden files at a Git ref or, if ref is empty, at HEAD.
// With no ref and no repository it turns to onDisk, which returns a file of the
// golden folder or nil; a nil onDisk makes that an error.
func OpenPrevious(ctx context.Context, p *project.Project, ref string, onDisk func(name string) ([]byte, error)) (*Previous, error) {
	previous := &Previous{folder: p.Output.Golden, onDisk: onDisk, parsed: memo.NewPairs[object.Digest, []*object.Object, bool](512)}
	commit, err := gittree.Resolve(ctx, p.Root, cmp.Or(ref, "HEAD"))
	if ref == "" && onDisk != nil && errors.Is(err, gittree.ErrNoRepository) {
		return previous, nil
	}
	if err == nil {
		err = previous.readCommit(ctx, p, commit)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the golden files at %s: %w", cmp.Or(ref, "HEAD"), err)
	}
	return previous, nil
}

func (p *Previous) readCommit(ctx context.Context, current *project.Project, commit *gittree.Commit) error {
	read := func() (map[string][]byte, error) {
		return commit.Read(ctx, p.folder, func(name string) bool { return ClusterOf(strings.TrimPrefix(name, p.folder+"/")) != "" })
	}
	files, err := read()
	// Moving the output must not wipe the slate, so ask the commit's own project file where it was.
	if err == nil && len(files) == 0 {
		if earlier := goldenFolder(ctx, commit); earlier != "" && earlier != current.Output.Golden {
			p.folder = earlier
			files, err = read()
		}
	}
	p.committed = make(map[string][]byte, len(files))
	for name, content := range files {
		p.committed[strings.TrimPrefix(name, p.folder+"/")] = document.Decode(content)
	}
	return err
}

func goldenFolder(ctx context.Context, commit *gittree.Commit) string {
	files, _ := commit.Read(ctx, project.FileName, func(string) bool { return true })
	documents, _ := document.Parse(project.FileName, document.Decode(files[project.FileName]))
	if len(documents) == 0 {
		return ""
	}
	if folder := path.Clean(cmp.Or(documents[0].Text("spec", "output", "golden"), "golden")); fs.ValidPath(folder) {
		return folder
	}
	return ""
}

// IsEmpty reports whether the commit has no golden files.
func (p *Previous) IsEmpty() bool {
	return len(p.committed) == 0
}

// Clusters names, in order, the clusters that have a generated golden file in the commit.
func (p *Previous) Clusters() []string {
	clusters := map[string]bool{}
	for name, content := range p.committed {
		if bytes.Contains(content, output.Header(output.Golden+name)) {
			clusters[ClusterOf(name)] = true
		}
	}
	return slices.Sorted(maps.Keys(clusters))
}

// Objects returns what a cluster had, predicted objects included. An object
// whose text equals one of current shares its content, and is not parsed.
func (p *Previous) Objects(cluster string, current []*object.Object) ([]*object.Object, finding.List, error) {
	var objects []*object.Object
	var findings finding.List
	unchanged := sync.OnceValue(func() map[object.Digest]*object.Object {
		byDigest := make(map[object.Digest]*object.Object, len(current))
		for _, o := range current {
			byDigest[o.Digest()] = o
		}
		return byDigest
	})
	for i, name := range Names(cluster) {
		content, err := p.read(name)
		if err != nil {
			return nil, nil, err
		}
		for _, part := range split(path.Join(p.folder, name), oneSide(content)) {
			// Most objects are as and where they were, and need no hash to tell.
			found, ok := current[min(len(objects), len(current)):min(len(objects)+1, len(current))], true
			if len(found) == 0 || !bytes.Equal(found[0].YAML(), part.text) {
				found, ok = p.decode(part, unchanged())
			}
			if !ok {
				findings = append(findings, finding.NewWarning("golden/unreadable", finding.StartOf(part.file),
					"part of the previous golden file is not a Kubernetes object, so changes to that part cannot be checked",
					"Render again and commit the result, or pass --base with a commit whose golden files are whole."))
			}
			for _, o := range found {
				objects = append(objects, &object.Object{ID: o.ID, Body: o.Body, Origin: part, Predicted: i == 1})
			}
		}
	}
	return objects, findings, nil
}

func (p *Previous) read(name string) ([]byte, error) {
	if p.committed != nil {
		return p.committed[name], nil
	}
	return p.onDisk(name)
}

func (p *Previous) decode(part *chunk, unchanged map[object.Digest]*object.Object) ([]*object.Object, bool) {
	digest := object.Digest(sha256.Sum256(part.text))
	if o := unchanged[digest]; o != nil {
		return []*object.Object{o}, true
	}
	return p.parsed.Get(digest, part.parse)
}

// parse returns the chunk's objects, and reports whether it holds nothing else.
func (c *chunk) parse() ([]*object.Object, bool) {
	documents, findings := document.Parse(c.file, c.text)
	var objects []*object.Object
	for _, doc := range documents {
		if doc.Text("apiVersion") != "" && doc.Text("kind") != "" && doc.Text("metadata", "name") != "" {
			objects = append(objects, object.New(doc.Content(), nil))
		}
	}
	return objects, len(findings) == 0 && len(objects) == len(documents)
}

var conflict = regexp.MustCompile(`(?ms)^<{7}[^\n]*\n(.*?)^(?:\|{7}|={7}).*?^>{7}[^\n]*\n?`)

// oneSide resolves merge conflicts to the side that was there first.
func oneSide(content []byte) []byte {
	if !bytes.Contains(content, []byte("<<<<<<<")) {
		return content
	}
	return conflict.ReplaceAll(content, []byte("$1"))
}

// chunk is one document of a golden file, and the origin of its object.
type chunk struct {
	file string
	text []byte
	// before is the file's text up to here.
	before []byte
}

func split(file string, content []byte) []*chunk {
	var chunks []*chunk
	for start := 0; start < len(content); {
		end, next := len(content), len(content)
		if i := bytes.Index(content[start:], []byte("\n"+object.Separator)); i >= 0 {
			end, next = start+i+1, start+i+1+len(object.Separator)
		}
		// The header is a comment of one line, and differs for every cluster.
		if text := content[start:end]; text[0] != '#' || bytes.Count(text, []byte("\n")) > 1 {
			chunks = append(chunks, &chunk{file: file, text: text, before: content[:start]})
		}
		start = next
	}
	return chunks
}

func (c *chunk) Locate(path string) finding.Location {
	at := finding.StartOf(c.file)
	if documents, _ := document.Parse(c.file, c.text); len(documents) > 0 {
		at = documents[0].Locate(path)
	}
	at.Line += bytes.Count(c.before, []byte("\n"))
	return at
}
