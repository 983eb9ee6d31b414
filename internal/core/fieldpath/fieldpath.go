// Package fieldpath reads and writes paths to fields in the notation of
// Kubernetes' own errors, such as "spec.containers[0].image".
package fieldpath

import (
	"iter"
	"strconv"
	"strings"
)

// Child returns the path to a field of the map at parent.
func Child(parent, key string) string {
	switch {
	case key == "" || strings.ContainsAny(key, ".[]"):
		return parent + "[" + key + "]"
	case parent == "":
		return key
	}
	return parent + "." + key
}

// Index returns the path to an item of the list at parent.
func Index(parent string, i int) string {
	return parent + "[" + strconv.Itoa(i) + "]"
}

// Keys yields each key that path may start with, the longest first, and what follows it. Kubernetes
// does not escape the dots in a key, so a path can only be split by trying the keys that exist.
func Keys(path string) iter.Seq2[string, string] {
	return func(yield func(key, rest string) bool) {
		start, closer := strings.TrimPrefix(path, "."), ""
		if inner, bracketed := strings.CutPrefix(path, "["); bracketed {
			start, closer = inner, "]"
		}
		for end := len(start); end >= 0; end-- {
			rest, closed := strings.CutPrefix(start[end:], closer)
			if closed && atBoundary(rest) && len(rest) < len(path) && !yield(start[:end], rest) {
				return
			}
		}
	}
}

// CutIndex returns the list index at the start of path, and what follows it.
func CutIndex(path string) (index int, rest string, ok bool) {
	inner, bracketed := strings.CutPrefix(path, "[")
	digits, rest, closed := strings.Cut(inner, "]")
	index, err := strconv.Atoi(digits)
	return index, rest, bracketed && closed && err == nil && index >= 0
}

// CutPrefix returns what follows prefix, if path is at or below it.
func CutPrefix(path, prefix string) (rest string, ok bool) {
	if prefix == "" {
		return path, true
	}
	rest, ok = strings.CutPrefix(path, prefix)
	return rest, ok && atBoundary(rest)
}

// Steps splits path into the keys (strings) and indexes (ints) that exist in
// value. It stops at the first that does not.
func Steps(value any, path string) []any {
	var steps []any
	for path != "" {
		step, child, rest := next(value, path)
		if step == nil {
			break
		}
		steps = append(steps, step)
		value = child
		path = rest
	}
	return steps
}

// Get returns the value at path, or nil if there is none.
func Get(value any, path string) any {
	for path != "" && value != nil {
		_, value, path = next(value, path)
	}
	return value
}

func next(value any, path string) (step, child any, rest string) {
	switch v := value.(type) {
	case map[string]any:
		for key, after := range Keys(path) {
			if field, exists := v[key]; exists {
				return key, field, after
			}
		}
	case []any:
		if i, after, ok := CutIndex(path); ok && i < len(v) {
			return i, v[i], after
		}
	}
	return nil, nil, path
}

func atBoundary(rest string) bool {
	return rest == "" || rest[0] == '.' || rest[0] == '['
}
