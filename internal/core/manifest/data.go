package manifest

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/tree"
)

const ruleData = "rego/data"

// DataFile is a YAML or JSON file that Rego reads under data.
type DataFile struct {
	Name string
	// Keys lead from data to the file's content.
	Keys []string
}

// DataFiles places the files that were found at root as conftest does: each folder below root is a key.
func DataFiles(root string, names []string) []DataFile {
	files := make([]DataFile, len(names))
	for i, name := range names {
		files[i].Name = name
		below, isBelow := strings.CutPrefix(name, path.Clean(root)+"/")
		if (isBelow || path.Clean(root) == ".") && path.Dir(below) != "." {
			files[i].Keys = strings.Split(path.Dir(below), "/")
		}
	}
	return files
}

// ReadData merges the files into one document.
func ReadData(disk *tree.Tree, files []DataFile) (data map[string]any, findings finding.List) {
	data = map[string]any{}
	isRead := map[string]bool{}
	for _, file := range files {
		if isRead[file.Name] {
			continue
		}
		isRead[file.Name] = true
		doc, problems := readDataFile(disk, file)
		findings = append(findings, problems...)
		if doc == nil {
			continue
		}
		value := doc.Value()
		for _, key := range slices.Backward(file.Keys) {
			value = map[string]any{key: value}
		}
		if keys := merge(data, object.Map(value)); keys != nil {
			at := doc.Locate(strings.Join(keys[min(len(file.Keys), len(keys)):], "."))
			findings = append(findings, finding.NewError(ruleData, at,
				"another data file sets data."+strings.Join(keys, ".")+" too", "Keep the value in one of the files."))
		}
	}
	return data, findings
}

func readDataFile(disk *tree.Tree, file DataFile) (*document.Node, finding.List) {
	text, err := disk.ReadText(file.Name)
	if err != nil {
		return nil, finding.List{finding.NewError(ruleData, finding.StartOf(file.Name),
			"the file cannot be read: "+err.Error(), "Make it readable, or take it out of the data.")}
	}
	docs, findings := document.Parse(file.Name, text)
	if findings.HasErrors() || len(docs) == 0 {
		return nil, findings
	}
	if len(docs) > 1 {
		findings = append(findings, finding.NewWarning(ruleData, docs[1].Pos.At(""),
			"only the first document of a data file counts, as in conftest", "Move this one to a file of its own."))
	}
	if len(file.Keys) == 0 && docs[0].Content() == nil {
		return nil, append(findings, finding.NewError(ruleData, docs[0].Pos.At(""),
			"the top of a data file must be a map, whose keys Rego reads under data", "Put the value under a key."))
	}
	return docs[0], findings
}

// merge adds one map to another. It returns the keys of the first value that both have, unless both are maps.
func merge(into, from map[string]any) (conflict []string) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		known, isTaken := into[key]
		switch {
		case !isTaken:
			into[key] = from[key]
		case object.Map(known) == nil || object.Map(from[key]) == nil:
			return []string{key}
		default:
			if below := merge(object.Map(known), object.Map(from[key])); below != nil {
				return append([]string{key}, below...)
			}
		}
	}
	return nil
}
