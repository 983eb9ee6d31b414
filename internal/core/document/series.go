package document

import (
	"slices"

	"github.com/precast-run/precast/internal/core/finding"
)

// Series applies patches one after another, at a cost that goes with the patches and not with the document.
// It edits in place the large maps and lists that it made itself, so a result is good only until it is patched again.
type Series struct {
	drafts      map[draftID]*draft
	comparisons int
}

// draftID is a map, or a list and the field that identifies its items.
type draftID struct {
	node *Node
	key  string
}

// draft is a map or list that may still change, with the place of each field or item.
type draft struct {
	*Node
	key    string
	places map[string]int
	// hasGaps is set if a deletion left a nil.
	hasGaps bool
}

// Patch applies the next patch, as the function [Patch] does.
func (s *Series) Patch(base, patch *Node, keys Keys) (*Node, finding.List) {
	m := merger{Series: s, keys: slices.Concat(keys.Object, listKeys), embeddedKeys: keys.Embedded}
	merged := m.merge(base, patch)
	return merged, m.findings
}

// open returns the draft that n already is, or else one that copies n.
func (s *Series) open(n *Node, key string) *draft {
	if d, exists := s.drafts[draftID{n, key}]; exists {
		delete(s.drafts, draftID{n, key})
		return d
	}
	d := &draft{
		Node: &Node{Kind: n.Kind, Pos: n.Pos, Fields: slices.Clone(n.Fields), Items: slices.Clone(n.Items)},
		key:  key, places: make(map[string]int, len(n.Fields)+len(n.Items)),
	}
	for i, field := range n.Fields {
		d.places[field.Key] = i
	}
	for i, item := range n.Items {
		d.places[item.Text(key)] = i
	}
	return d
}

// close makes a draft fit to read, and keeps a large one for the next patch.
func (s *Series) close(d *draft) *Node {
	d.keys = nil
	switch {
	case d.hasGaps:
		d.Fields = slices.DeleteFunc(d.Fields, func(f Field) bool { return f.Value == nil })
		d.Items = slices.DeleteFunc(d.Items, func(n *Node) bool { return n == nil })
		return d.IndexKeys()
	case len(d.places) < large:
		return d.Node
	case d.Kind == Map:
		d.keys = &keyIndex{first: &d.Fields[0], places: d.places}
	}
	if s.drafts == nil {
		s.drafts = map[draftID]*draft{}
	}
	s.drafts[draftID{d.Node, d.key}] = d
	return d.Node
}
