// Package yamlout writes JSON-like data as YAML that reads back the same under
// YAML 1.1 and 1.2. The usual libraries fall short here: each quotes for one
// version only, and going through one costs more than the rest of a render.
package yamlout

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxSimpleKey is below the 1,024 characters past which a key needs the explicit "? " form.
const maxSimpleKey = 1000

// Literal is a scalar of one line that is written as it is, with no quotes, whatever a reader may take it for.
type Literal string

// Marshal returns a map as a YAML document with sorted keys. Values must be
// nil, string, Literal, bool, int, int64, float64, []any or map[string]any.
func Marshal(content map[string]any) []byte {
	return Append(nil, content)
}

// Append is Marshal onto the end of a buffer.
func Append(out []byte, content map[string]any) []byte {
	if len(content) == 0 {
		return append(out, "{}\n"...)
	}
	return appendMap(out, content, 0)
}

// MarshalList returns a list, which must not be empty, as a YAML document.
func MarshalList(items []any) []byte {
	return appendList(nil, items, 0)
}

// appendMap writes a map that is not empty. Its first line is already indented.
func appendMap(out []byte, m map[string]any, indent int) []byte {
	keys := make([]string, 0, 16)
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for i, key := range keys {
		if i > 0 {
			out = appendIndent(out, indent)
		}
		start := len(out)
		if out = appendString(out, key); len(out)-start > maxSimpleKey {
			out = appendIndent(append(slices.Insert(out, start, '?', ' '), '\n'), indent)
		}
		out = append(out, ':')
		value := m[key]
		if child, ok := value.(map[string]any); ok && len(child) > 0 {
			out = appendMap(appendIndent(append(out, '\n'), indent+2), child, indent+2)
		} else if items, ok := value.([]any); ok && len(items) > 0 {
			out = appendList(appendIndent(append(out, '\n'), indent), items, indent)
		} else {
			out = appendLeaf(append(out, ' '), value, indent+2)
		}
	}
	return out
}

func appendList(out []byte, items []any, indent int) []byte {
	for i, item := range items {
		if i > 0 {
			out = appendIndent(out, indent)
		}
		out = append(out, "- "...)
		if child, ok := item.(map[string]any); ok && len(child) > 0 {
			out = appendMap(out, child, indent+2)
		} else if nested, ok := item.([]any); ok && len(nested) > 0 {
			out = appendList(out, nested, indent+2)
		} else {
			out = appendLeaf(out, item, indent+2)
		}
	}
	return out
}

// appendLeaf writes a scalar or an empty collection, and ends the line.
func appendLeaf(out []byte, value any, indent int) []byte {
	switch v := value.(type) {
	case string:
		if fitsLiteralBlock(v) {
			return appendLiteralBlock(out, v, indent)
		}
		out = appendString(out, v)
	case Literal:
		out = append(out, v...)
	case nil:
		out = append(out, "null"...)
	case bool:
		out = strconv.AppendBool(out, v)
	case int:
		out = strconv.AppendInt(out, int64(v), 10)
	case int64:
		out = strconv.AppendInt(out, v, 10)
	case float64:
		out = appendFloat(out, v)
	case map[string]any:
		out = append(out, "{}"...)
	case []any:
		out = append(out, "[]"...)
	default:
		panic(fmt.Sprintf("yamlout: %T is not JSON-like data", value))
	}
	return append(out, '\n')
}

// appendFloat keeps a point before any exponent, without which YAML 1.1 reads a string.
func appendFloat(out []byte, f float64) []byte {
	text := strconv.FormatFloat(f, 'g', -1, 64)
	if !strings.Contains(text, ".") {
		text = strings.Replace(text, "e", ".0e", 1)
	}
	return append(out, text...)
}

func appendIndent(out []byte, indent int) []byte {
	for range indent {
		out = append(out, ' ')
	}
	return out
}
