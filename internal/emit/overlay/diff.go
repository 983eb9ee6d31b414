package overlay

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/precast-run/precast/internal/core/object"
)

// Diff returns the JSON Patch (RFC 6902) that turns from into to. A strategic
// merge patch would be shorter, but silently replaces lists in custom resources.
func Diff(from, to map[string]any) []any {
	var d differ
	d.maps("", from, to)
	return d.operations
}

type differ struct {
	operations []any
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func (d *differ) set(op, pointer string, value any) {
	d.operations = append(d.operations, map[string]any{"op": op, "path": pointer, "value": value})
}

func (d *differ) remove(pointer string) {
	d.operations = append(d.operations, map[string]any{"op": "remove", "path": pointer})
}

func (d *differ) values(pointer string, from, to any) {
	fromMap, wasMap := from.(map[string]any)
	toMap, isMap := to.(map[string]any)
	fromList, wasList := from.([]any)
	toList, isList := to.([]any)
	switch {
	case wasMap && isMap:
		d.maps(pointer, fromMap, toMap)
	case wasList && isList:
		d.lists(pointer, fromList, toList)
	case !object.Equal(from, to):
		d.set("replace", pointer, to)
	}
}

func (d *differ) maps(pointer string, from, to map[string]any) {
	var differing []string
	for key, value := range from {
		if other, kept := to[key]; !kept || !object.Equal(value, other) {
			differing = append(differing, key)
		}
	}
	for key := range to {
		if _, had := from[key]; !had {
			differing = append(differing, key)
		}
	}
	slices.Sort(differing)
	for _, key := range differing {
		child := pointer + "/" + pointerEscaper.Replace(key)
		if value, kept := to[key]; !kept {
			d.remove(child)
		} else if from[key] == nil {
			d.set("add", child, value)
		} else {
			d.values(child, from[key], value)
		}
	}
}

// lists lines items up by name, or else by value, so that one more variable is one operation.
func (d *differ) lists(pointer string, from, to []any) {
	fromKeys, fromLeft := identities(from)
	toKeys, toLeft := identities(to)
	// Everything before j is final, so j is also the index in the list as patched so far.
	for i, j := 0, 0; i < len(from) || j < len(to); {
		child := pointer + "/" + strconv.Itoa(j)
		obsolete := i < len(from) && toLeft[fromKeys[i]] == 0
		fresh := j < len(to) && fromLeft[toKeys[j]] == 0
		switch {
		case i < len(from) && j < len(to) && (fromKeys[i] == toKeys[j] || obsolete && fresh):
			d.values(child, from[i], to[j])
			fromLeft[fromKeys[i]]--
			toLeft[toKeys[j]]--
			i, j = i+1, j+1
		case fresh:
			d.set("add", child, to[j])
			toLeft[toKeys[j]]--
			j++
		default:
			d.remove(child)
			fromLeft[fromKeys[i]]--
			i++
		}
	}
}

// identities returns what tells each item from its neighbours, and how often each occurs.
func identities(items []any) ([]string, map[string]int) {
	keys, counts := make([]string, len(items)), make(map[string]int, len(items))
	for i, item := range items {
		m, _ := item.(map[string]any)
		if keys[i], _ = m["name"].(string); keys[i] == "" {
			keys[i] = fmt.Sprint(item)
		}
		counts[keys[i]]++
	}
	return keys, counts
}
