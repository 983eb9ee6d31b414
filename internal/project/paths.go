package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/precast-run/precast/internal/document"
	"github.com/precast-run/precast/internal/finding"
)

const (
	ruleOutside = "project/outside"
	ruleNoFiles = "project/no-files"
)

// Resolve returns where a slash-separated path in the project really is, as a
// clean path relative to the root. It need not exist. It fails if the path, or
// a symbolic link on it, leaves the project.
func (p *Project) Resolve(name string) (string, error) {
	name = path.Clean(name)
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return "", fmt.Errorf("the path %s leaves the project", name)
	}
	resolved, err := filepath.EvalSymlinks(p.Abs(name))
	if err != nil && name != "." {
		if _, err := os.Readlink(p.Abs(name)); err == nil {
			return "", fmt.Errorf("the symbolic link %s leads nowhere", name)
		}
		parent, err := p.Resolve(path.Dir(name))
		return path.Join(parent, path.Base(name)), err
	}
	relative, err := filepath.Rel(p.Root, resolved)
	if err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("the path %s leaves the project through a symbolic link", name)
	}
	return filepath.ToSlash(relative), nil
}

// Abs returns the path on disk of a slash-separated path in the project.
func (p *Project) Abs(name string) string {
	return filepath.Join(p.Root, filepath.FromSlash(name))
}

// Outside is the finding for a path that Resolve refuses.
func Outside(at finding.Location, err error) finding.Finding {
	return finding.NewError(ruleOutside, at, err.Error(), "Use a relative path that stays inside the folder of precast.yaml.")
}

// Within reports whether a path is a folder or lies below it.
func Within(name, folder string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

func (l *loader) checkOutput() {
	for _, folder := range []struct {
		field string
		name  *string
	}{{"overlays", &l.Output.Overlays}, {"golden", &l.Output.Golden}} {
		at := l.Node.Locate("spec.output." + folder.field)
		resolved, err := l.Resolve(*folder.name)
		switch {
		case err != nil:
			l.findings = append(l.findings, Outside(at, err))
			return
		case resolved == "." || slices.Contains(strings.Split(strings.ToLower(resolved), "/"), ".git"):
			l.fail(ruleInvalid, at, fmt.Sprintf("the output cannot go in %s", *folder.name), "Name a folder of its own inside the project.")
			return
		}
		*folder.name = resolved
	}
	if Within(l.Output.Golden, l.Output.Overlays) || Within(l.Output.Overlays, l.Output.Golden) {
		l.fail(ruleInvalid, l.Node.Locate("spec.output"), "one output folder is, or lies inside, the other", "Give each a folder of its own.")
	}
}

// Search says which files of a folder or glob count.
type Search struct {
	// Extensions are in lower case, with their dot.
	Extensions []string
	// Skip holds files and folders that count only when they are named themselves.
	Skip map[string]bool
}

// Files returns, in order, the files that a path or glob stands for. Folders
// are searched to any depth, less hidden entries and precast's own files. At
// is where the pattern is written.
func (p *Project) Files(pattern string, search Search, at finding.Location) ([]string, finding.List) {
	w := &walker{Project: p, Search: search, at: at, visited: map[string]bool{}}
	pattern = path.Clean(pattern)
	if _, err := os.Lstat(p.Abs(pattern)); err == nil || !fs.ValidPath(pattern) {
		w.visit(pattern, true)
	} else {
		w.glob(pattern)
	}
	if len(w.files) == 0 && len(w.findings) == 0 {
		w.findings = append(w.findings, p.noFiles(pattern, search, at))
	}
	return w.files, w.findings
}

func (p *Project) noFiles(pattern string, search Search, at finding.Location) finding.Finding {
	if _, err := os.Stat(p.Abs(pattern)); err == nil || strings.ContainsAny(pattern, "*?[{") {
		return finding.NewError(ruleNoFiles, at, pattern+" matches no files",
			fmt.Sprintf("Correct the path, which is relative to precast.yaml. Files count if they end in %s.", strings.Join(search.Extensions, ", ")))
	}
	entries, _ := os.ReadDir(p.Abs(path.Dir(pattern)))
	var siblings []string
	for _, entry := range entries {
		siblings = append(siblings, path.Join(path.Dir(pattern), entry.Name()))
	}
	return finding.NewError(ruleNoFiles, at, fmt.Sprintf("there is no file or folder %s", pattern),
		finding.DidYouMean(pattern, siblings)+"Paths are relative to precast.yaml, with forward slashes.")
}

type walker struct {
	*Project
	Search
	at       finding.Location
	files    []string
	findings finding.List
	// visited holds real paths, so that a loop of links ends and a file counts once.
	visited map[string]bool
}

func (w *walker) glob(pattern string) {
	matches, err := doublestar.Glob(os.DirFS(w.Root), pattern, doublestar.WithNoFollow())
	if errors.Is(err, doublestar.ErrBadPattern) {
		w.findings = append(w.findings, finding.NewError(ruleInvalid, w.at, fmt.Sprintf("%s is not a valid glob", pattern), "Close its brackets and braces."))
	}
	slices.Sort(matches)
	base, _ := doublestar.SplitPattern(pattern)
	for _, match := range matches {
		if !w.isSkipped(match, base) {
			w.visit(match, false)
		}
	}
}

// isSkipped reports whether a search from a folder passes over a path below it.
func (w *walker) isSkipped(name, from string) bool {
	for ; name != from && name != "."; name = path.Dir(name) {
		if base := path.Base(name); base[0] == '.' || base == "cue.mod" || w.Skip[name] ||
			name == FileName || name == w.Output.Overlays || name == w.Output.Golden {
			return true
		}
	}
	return false
}

// visit adds a file or a folder's files. A file that is named itself counts whatever its extension.
func (w *walker) visit(name string, named bool) {
	info, statErr := os.Stat(w.Abs(name))
	isFolder := statErr == nil && info.IsDir()
	if !named && !isFolder && !slices.Contains(w.Extensions, strings.ToLower(path.Ext(name))) {
		return
	}
	resolved, err := w.Resolve(name)
	if err != nil {
		w.findings = append(w.findings, Outside(w.at, err))
		return
	}
	if w.visited[resolved] {
		return
	}
	w.visited[resolved] = true
	if !isFolder {
		w.files = append(w.files, name)
		return
	}
	entries, err := os.ReadDir(w.Abs(name))
	if err != nil {
		w.findings = append(w.findings, Unreadable(w.at, name, err))
	}
	for _, entry := range entries {
		if child := path.Join(name, entry.Name()); !w.isSkipped(child, name) {
			w.visit(child, false)
		}
	}
}

// Unreadable is the finding for a file or folder that the project names and that cannot be read.
func Unreadable(at finding.Location, name string, err error) finding.Finding {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return finding.NewError("project/unreadable", at, fmt.Sprintf("cannot read %s: %v", name, err), "Check that it exists and that you may read it.")
}

// ReadFile reads a file of the project. It refuses a pipe or a device, on which a read could wait for ever.
func (p *Project) ReadFile(name string) ([]byte, error) {
	if info, err := os.Stat(p.Abs(name)); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return document.ReadFile(p.Abs(name))
}
