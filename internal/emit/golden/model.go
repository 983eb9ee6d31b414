package golden

import (
	"bytes"
	"slices"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/object"
)

// model is one cluster's object, from which another's is read by parsing only the lines that differ.
type model struct {
	lines   [][]byte
	content map[string]any
	// scalars holds the place of the scalar that ends each line, by the line's index.
	scalars map[int]place
}

// modelKey picks the documents that are likely to be the same object, on different clusters.
type modelKey struct {
	position, lines int
}

type place struct {
	// steps are the keys and indexes that lead to a value, and offset is where it starts in its line.
	steps  []any
	offset int
}

// newModel returns nil unless text is one map.
func newModel(text []byte) *model {
	documents, findings := document.Parse("", text)
	if len(findings) > 0 || len(documents) != 1 || documents[0].Kind != document.Map {
		return nil
	}
	m := &model{lines: slices.Collect(bytes.Lines(text)), content: documents[0].Content(), scalars: map[int]place{}}
	m.addScalars(documents[0], nil)
	return m
}

func (m *model) addScalars(n *document.Node, steps []any) {
	if n.Kind == document.Scalar {
		m.scalars[n.Pos.Line-1] = place{slices.Clone(steps), n.Pos.Column - 1}
	}
	for _, field := range n.Fields {
		m.addScalars(field.Value, append(steps, field.Key))
	}
	for i, item := range n.Items {
		m.addScalars(item, append(steps, i))
	}
}

// read returns the object in text, or nil if that differs from the model in more than the values of scalars.
func (m *model) read(text []byte) *object.Object {
	if m == nil {
		return nil
	}
	var places []place
	var list []byte
	for i, line := range slices.Collect(bytes.Lines(text)) {
		if i < len(m.lines) && bytes.Equal(line, m.lines[i]) {
			continue
		}
		at, isScalar := m.scalars[i]
		if !isScalar || at.offset >= len(line) {
			return nil
		}
		places = append(places, at)
		list = append(append(list, "- "...), line[at.offset:]...)
	}
	var content any = m.content
	if len(places) > 0 {
		documents, findings := document.Parse("", list)
		if len(findings) > 0 || len(documents) != 1 || len(documents[0].Items) != len(places) {
			return nil
		}
		for i, at := range places {
			content = withValue(content, at.steps, documents[0].Items[i].Value())
		}
	}
	// What the writer turns back into the very same text is what the parser would have read.
	if o := object.New(object.Map(content), nil); bytes.Equal(o.YAML(), text) && isComplete(o) {
		return o
	}
	return nil
}

// withValue copies the maps and lists on the way to a value, and shares the rest.
func withValue(parent any, steps []any, value any) any {
	if len(steps) == 0 {
		return value
	}
	if key, isKey := steps[0].(string); isKey {
		return object.Set(object.Map(parent), withValue(object.Get(parent, key), steps[1:], value), key)
	}
	items, i := slices.Clone(object.List(parent)), steps[0].(int)
	items[i] = withValue(items[i], steps[1:], value)
	return items
}
