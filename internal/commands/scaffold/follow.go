package scaffold

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/tree"
)

// owner is a kind of object that makes a delivery tool apply folders.
type owner struct {
	group, kind string
	// folders returns those that an object names.
	folders func(doc *document.Node) []sourceFolder
}

// sourceFolder is a path from the top of a source, which may be another repository.
type sourceFolder struct {
	source, path string
}

// owners are the kinds by which a repository is known to be one that can be followed.
var owners = []owner{
	{"kustomize.toolkit.fluxcd.io", "Kustomization", func(doc *document.Node) []sourceFolder {
		source := doc.Text("spec", "sourceRef", "kind") + "/" + doc.Text("spec", "sourceRef", "name")
		return []sourceFolder{{source, doc.Text("spec", "path")}}
	}},
	{"argoproj.io", "Application", argoFolders},
	{"argoproj.io", "ApplicationSet", argoFolders},
}

// argoFolders returns the paths of sources and of git generators, each up to its first pattern or parameter.
func argoFolders(doc *document.Node) (folders []sourceFolder) {
	add := func(source *document.Node, name string) {
		if i := strings.IndexAny(name, "*?[{"); i >= 0 {
			name, _ = path.Split(name[:i])
		}
		if name != "" {
			folders = append(folders, sourceFolder{source.Text("repoURL"), name})
		}
	}
	doc.Walk(func(key string, n *document.Node) {
		switch key {
		case "source", "sources":
			add(n, n.Text("path"))
		case "git":
			n.Get("directories").Walk(func(_ string, directory *document.Node) { add(n, directory.Text("path")) })
		}
	})
	return folders
}

// followedCluster is an entry of the project file.
type followedCluster struct {
	Name, Entry string
}

// adoptFollowed makes a cluster of each entry path, if the adopted paths hold a delivery tool's objects.
func (p *plan) adoptFollowed(existing *tree.Tree) error {
	definitions := withoutOtherTops(existing, p.findDefinitions(existing))
	isAdopted := func(name string) bool {
		return slices.ContainsFunc(p.Adopt, func(given string) bool { return tree.Within(name, existing.Rel(given)) })
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(definitions)), isAdopted) {
		return nil
	}
	entries := entriesOf(existing, definitions)
	if slices.ContainsFunc(entries, isAdopted) {
		entries = slices.DeleteFunc(entries, func(entry string) bool { return !isAdopted(entry) })
	}
	if len(entries) > 0 && (p.Delivery != "" || len(p.Kinds) > 0) {
		return errors.New(
			"the repository has a delivery tool's objects already, and takes neither --delivery nor --kind")
	}
	for _, entry := range entries {
		name := numbered(appName(entry), func(name string) bool {
			return slices.ContainsFunc(p.Followed, func(c followedCluster) bool { return c.Name == name })
		})
		p.Followed = append(p.Followed, followedCluster{name, entry})
	}
	return nil
}

// findDefinitions returns each file that has an owner in it, with the folders of the project that it names.
func (p *plan) findDefinitions(existing *tree.Tree) map[string][]sourceFolder {
	definitions := map[string][]sourceFolder{}
	// What cannot be read is for the first check to report.
	_ = fs.WalkDir(existing, ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if extension := path.Ext(name); extension != ".yaml" && extension != ".yml" {
			return nil
		}
		text, _ := existing.ReadText(name)
		for _, o := range owners {
			for _, doc := range o.among(name, text) {
				// An Application of a chart names no folder, and is a definition all the same.
				definitions[name] = slices.Clip(definitions[name])
				for _, folder := range o.folders(doc) {
					inside := strings.TrimPrefix(path.Join("/", folder.path), path.Join("/", p.Subfolder))
					definitions[name] = append(definitions[name], sourceFolder{folder.source, path.Join(".", inside)})
				}
			}
		}
		return nil
	})
	return definitions
}

// withoutOtherTops drops the top folder of each source that is not this repository. Every repository has a top,
// so only the folders below it tell which sources are this one.
func withoutOtherTops(existing *tree.Tree, definitions map[string][]sourceFolder) map[string][]string {
	isHere := map[string]bool{}
	for _, folder := range slices.Concat(slices.Collect(maps.Values(definitions))...) {
		if folder.path != "." && existing.IsDir(folder.path) {
			isHere[folder.source] = true
		}
	}
	kept := map[string][]string{}
	for file, folders := range definitions {
		kept[file] = []string{}
		for _, folder := range folders {
			if folder.path != "." || isHere[folder.source] || len(isHere) == 0 {
				kept[file] = append(kept[file], folder.path)
			}
		}
	}
	return kept
}

func (o owner) among(name string, text []byte) []*document.Node {
	if !bytes.Contains(text, []byte(o.group+"/")) {
		return nil
	}
	documents, _ := document.Parse(name, text)
	return slices.DeleteFunc(documents, func(doc *document.Node) bool {
		return doc.Text("kind") != o.kind || !strings.HasPrefix(doc.Text("apiVersion"), o.group+"/")
	})
}

// entriesOf returns the folders whose definitions nothing else applies, and those that apply themselves.
func entriesOf(existing *tree.Tree, definitions map[string][]string) []string {
	includers := survey(existing, ".").includers
	var candidates, applied []string
	for file, folders := range definitions {
		for _, folder := range folders {
			if tree.Within(file, folder) {
				candidates = append(candidates, folder)
			} else {
				applied = append(applied, folder)
			}
		}
		candidates = append(candidates, outermost(file, includers)...)
	}
	isBelow := func(name string, folders []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return tree.Within(name, folder) })
	}
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return isBelow(name, applied) })
	// A folder sorts before what is in it.
	slices.Sort(candidates)
	var entries []string
	for _, name := range candidates {
		if !isBelow(name, entries) {
			entries = append(entries, name)
		}
	}
	return entries
}

// outermost returns the folders of the kustomizations that lead to a file, and that no other includes.
func outermost(file string, includers map[string][]string) (folders []string) {
	isSeen := map[string]bool{}
	pending := includers[file]
	if len(pending) == 0 && path.Dir(file) == "." {
		return []string{file}
	} else if len(pending) == 0 {
		pending = []string{path.Dir(file)}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		folder := pending[0]
		if isSeen[folder] {
			continue
		}
		isSeen[folder] = true
		if pending = append(slices.Clip(pending), includers[folder]...); len(includers[folder]) == 0 {
			folders = append(folders, folder)
		}
	}
	return folders
}
