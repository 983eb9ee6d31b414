package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/finding"
)

const ruleDelete = "project/no-match"

// listKeys are the fields that identify a list's items in Kubernetes, in order of preference.
// One volume may be mounted at several paths, so mountPath comes before name.
var listKeys = []string{"mountPath", "name"}

// Merge returns base with patch applied. Maps merge and null deletes a field.
// Lists whose items all have a distinct key merge by that key, and an item with
// "$patch: delete" removes its namesake. Anything else is replaced.
func Merge(base, patch *Node) *Node {
	merged, _ := Patch(base, patch)
	return merged
}

// Patch is Merge for a patch that a user wrote, and reports each deletion that finds nothing.
// Lists merge by one of mergeKeys if they can, and else by Kubernetes' keys.
func Patch(base, patch *Node, mergeKeys ...string) (*Node, finding.List) {
	m := merger{keys: slices.Concat(mergeKeys, listKeys)}
	merged := m.merge(base, patch)
	return merged, m.findings
}

type merger struct {
	keys     []string
	findings finding.List
	speller  finding.Speller
}

func (m *merger) merge(base, patch *Node) *Node {
	switch patch.Kind {
	case Map:
		return m.maps(base, patch)
	case List:
		return m.lists(base, patch)
	}
	return patch
}

func (m *merger) maps(base, patch *Node) *Node {
	merged := &Node{Kind: Map, Pos: patch.Pos}
	if base != nil && base.Kind == Map {
		merged.Pos, merged.Fields = base.Pos, slices.Clone(base.Fields)
	}
	positions := make(map[string]int, len(merged.Fields))
	for i, field := range merged.Fields {
		positions[field.Key] = i
	}
	for _, field := range patch.Fields {
		i, exists := positions[field.Key]
		switch {
		case field.Value.IsNull() && exists:
			merged.Fields[i].Value = nil
		case field.Value.IsNull():
			m.nothingToDelete(field, base, patch)
		case exists:
			old := merged.Fields[i]
			field.Value = m.merge(old.Value, field.Value)
			if field.Value.Pos == old.Value.Pos {
				field.Pos = old.Pos
			}
			merged.Fields[i] = field
		default:
			field.Value = m.merge(nil, field.Value)
			merged.Fields = append(merged.Fields, field)
		}
	}
	merged.Fields = slices.DeleteFunc(merged.Fields, func(f Field) bool { return f.Value == nil })
	return merged.IndexKeys()
}

// nothingToDelete only warns, as the null may be meant for another of the patch's targets.
func (m *merger) nothingToDelete(null Field, base, patch *Node) {
	suggestion := m.speller.DidYouMean(null.Key, func() (untouched []string) {
		if base != nil {
			for _, field := range base.Fields {
				if patch.index(field.Key) < 0 {
					untouched = append(untouched, field.Key)
				}
			}
		}
		return untouched
	})
	m.findings = append(m.findings, finding.NewWarning(ruleDelete, null.Pos.At(""), fmt.Sprintf("null deletes a field, and there is no %q here to delete", null.Key),
		suggestion+"Correct the name, remove the line, or narrow the patch to what has the field."))
}

func (m *merger) lists(base, patch *Node) *Node {
	merged := &Node{Kind: List, Pos: patch.Pos}
	positions := map[string]int{}
	key := m.sharedKey(base, patch)
	if key != "" {
		merged.Pos, merged.Items = base.Pos, slices.Clone(base.Items)
		for i, item := range base.Items {
			positions[item.Text(key)] = i
		}
	}
	for _, item := range patch.Items {
		i, exists := positions[item.Text(key)]
		switch deletes := item.Text("$patch") == "delete"; {
		case exists && deletes:
			merged.Items[i] = nil
		case exists:
			merged.Items[i] = m.merge(merged.Items[i], item)
		case !deletes:
			merged.Items = append(merged.Items, m.merge(nil, item))
		case key == "" && base != nil && len(base.Items) > 0:
			m.findings = append(m.findings, finding.NewError(ruleDelete, item.Locate(""),
				"this deletion would replace the whole list, which cannot be merged by key",
				"Give every item one of "+strings.Join(m.keys, ", ")+", or write out the list as it should be."))
		default:
			m.findings = append(m.findings, finding.NewWarning(ruleDelete, item.Locate(""),
				"the list has no such item to delete", "Correct the item's name, or remove the deletion."))
		}
	}
	merged.Items = slices.DeleteFunc(merged.Items, func(n *Node) bool { return n == nil })
	return merged
}

// sharedKey returns the field by which two lists merge, or "" if the patch replaces the base.
func (m *merger) sharedKey(base, patch *Node) string {
	if base == nil || base.Kind != List || len(patch.Items) == 0 {
		return ""
	}
	for _, key := range m.keys {
		if keyedBy(base, key) && keyedBy(patch, key) && distinct(patch, key) {
			return key
		}
	}
	return ""
}

func keyedBy(list *Node, key string) bool {
	return !slices.ContainsFunc(list.Items, func(item *Node) bool { return item.Text(key) == "" })
}

func distinct(list *Node, key string) bool {
	seen := make(map[string]bool, len(list.Items))
	for _, item := range list.Items {
		seen[item.Text(key)] = true
	}
	return len(seen) == len(list.Items)
}
