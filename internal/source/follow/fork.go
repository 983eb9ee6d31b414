package follow

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
)

// otherRepository is a Git source that is not this repository.
type otherRepository struct {
	address string
	at      finding.Location
}

// checkRepository refuses a walk that reads Git sources and never this repository, as in a fork. A repository that
// has none of the folders which its units name is no fork: it holds only their definitions, and those are checked.
func (w *walk) checkRepository() {
	var readers []*Build
	for _, u := range w.units {
		switch {
		case u.build == nil, u.definition == nil:
		case u.build.usesThisRepository:
			return
		case u.build.otherRepository != nil:
			readers = append(readers, u.build)
		}
	}
	isHere := func(folder string) bool { return w.fleet.Tree.IsDir(path.Join(w.disk.Rel(w.top), folder)) }
	i := slices.IndexFunc(readers, func(b *Build) bool { return slices.ContainsFunc(foldersOf(b.Node), isHere) })
	if i < 0 {
		if readers == nil || slices.ContainsFunc(readers, func(b *Build) bool { return foldersOf(b.Node) != nil }) {
			return
		}
		// They all read the top of their repository, which tells nothing.
		i = 0
	}
	other, c := readers[i].otherRepository, w.cluster(readers[i].Home)
	c.Findings = append(c.Findings, finding.NewError(ruleElsewhere, other.at,
		"no Git source is this repository, so a change to it would not be checked",
		fmt.Sprintf("Pass --source %s=%s if this checkout stands for that repository, as a fork does.",
			other.address, w.disk.Rel(w.top))))
}

// foldersOf returns the paths below a repository's top that a definition names, each up to its first pattern.
func foldersOf(definition *document.Node) (folders []string) {
	definition.Walk(func(key string, n *document.Node) {
		folder := n.Text()
		if i := strings.IndexAny(folder, "*?[{"); i >= 0 {
			folder, _ = path.Split(folder[:i])
		}
		if folder = path.Clean("/" + folder); key == "path" && folder != "/" {
			folders = append(folders, folder)
		}
	})
	return folders
}
