package manifest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/tree"
)

// Policies names the files that clusters are checked against, and that are never deployed.
type Policies struct {
	// Files hold Rego, and objects that every cluster has.
	Files []string
	// Combined are the same, but their Rego gets all of a cluster's objects at once.
	Combined []string
	Data     []DataFile
}

// All returns the names of the files that are not just data.
func (p Policies) All() []string {
	return slices.Concat(p.Files, p.Combined)
}

// IsData reports whether a file is among the data.
func (p Policies) IsData(name string) bool {
	return slices.ContainsFunc(p.Data, func(file DataFile) bool { return file.Name == name })
}

// PolicyPaths are files and folders, as the flags name them.
type PolicyPaths struct {
	Policies, Data []string
	IsCombined     bool
}

// Find returns the files at the paths.
func (p PolicyPaths) Find(files *tree.Tree) (policies Policies, err error) {
	for _, name := range p.Policies {
		found, err := findRelative(files, name, ".rego")
		if err != nil || len(found) == 0 {
			return policies, cmp.Or(err, fmt.Errorf("--policy %s holds no YAML, JSON or Rego", name))
		}
		policies.Files = append(policies.Files, found...)
	}
	for _, name := range p.Data {
		found, err := findRelative(files, name)
		if err != nil || len(found) == 0 {
			return policies, cmp.Or(err, fmt.Errorf("--data %s holds no YAML or JSON", name))
		}
		policies.Data = append(policies.Data, DataFiles(files.Rel(name), found)...)
	}
	if p.IsCombined {
		policies.Files, policies.Combined = nil, policies.Files
	}
	return policies, nil
}

func findRelative(files *tree.Tree, name string, more ...string) ([]string, error) {
	found, err := Find(files, name, more...)
	for i, file := range found {
		found[i] = files.Rel(file)
	}
	return found, err
}

// IsRego reports whether a file holds Rego, going by its name.
func IsRego(file string) bool {
	return strings.EqualFold(path.Ext(file), ".rego")
}
