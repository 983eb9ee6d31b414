package project

import (
	"encoding/json"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/tree"
)

// PolicyEntry is an item of spec.policies.
type PolicyEntry struct {
	Path    string `json:"path"`
	Data    string `json:"data"`
	Combine bool   `json:"combine"`
}

// UnmarshalJSON also reads a plain path.
func (e *PolicyEntry) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &e.Path)
	}
	type fields PolicyEntry
	return json.Unmarshal(data, (*fields)(e))
}

func (p *Project) policies() (policies manifest.Policies, findings finding.List) {
	finder := p.finder(p.Tree)
	find := func(pattern string, at finding.Location, extensions ...string) []string {
		if pattern == "" {
			return nil
		}
		files, more := finder.Files(pattern, tree.Search{Extensions: slices.Concat(manifest.Extensions, extensions)},
			at)
		findings = append(findings, more...)
		return files
	}
	for i, entry := range p.Policies {
		at := p.Node.Locate(fieldpath.Index("spec.policies", i))
		if entry.Path == "" && (entry.Combine || entry.Data == "") {
			findings = append(findings, finding.NewError(ruleInvalid, at, "this entry of spec.policies has no path",
				"Name the policies under path, as in {path: policy, combine: true}."))
		}
		if files := find(entry.Path, at, ".rego"); entry.Combine {
			policies.Combined = append(policies.Combined, files...)
		} else {
			policies.Files = append(policies.Files, files...)
		}
		root := entry.Data
		if !p.Tree.Has(root) {
			root, _ = doublestar.SplitPattern(root)
		}
		policies.Data = append(policies.Data, manifest.DataFiles(root, find(entry.Data, at))...)
	}
	return policies, findings
}
