package admission

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/object"
)

var (
	// writtenKey matches a key of a map or of a message, in CEL or YAML, but not a field that is read before a colon.
	writtenKey = regexp.MustCompile(`(?m)(?:^|[{,])[\s-]*["']?([\w./-]+)["']?\s*:`)
	// pointerPart matches a JSON pointer, or a part of one that an expression joins to others.
	pointerPart = regexp.MustCompile(`(?:["']|path:\s*)(/[\w./~-]+)`)
	// givenName matches the name of an item that is added, such as a container.
	givenName = regexp.MustCompile(`\bname["']?\s*:\s*["']([\w.-]+)["']`)
	// locationPart matches a field or a name in the location of a mutation of Gatekeeper's.
	locationPart = regexp.MustCompile(`"[^"]+"|[\w-]+`)

	pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

	// structuralNames are the keys of a patch, and the fields on the way to almost any other.
	structuralNames = strings.Fields(`op path from value apiversion kind metadata name spec template jobtemplate
		containers initcontainers ephemeralcontainers`)
)

// namesInCode returns the keys that some CEL, or a JSON patch in YAML, writes.
func namesInCode(code ...string) (names []string) {
	text := strings.Join(code, "\n")
	for _, pattern := range []*regexp.Regexp{writtenKey, givenName} {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
	}
	for _, match := range pointerPart.FindAllStringSubmatch(text, -1) {
		for part := range strings.SplitSeq(match[1], "/") {
			names = append(names, pointerEscapes.Replace(part))
		}
	}
	return names
}

// namesInValue returns the keys in a value that is merged into an object, and the names of its items.
func namesInValue(value any) (names []string) {
	for _, item := range object.List(value) {
		names = append(names, namesInValue(item)...)
	}
	for key, field := range object.Map(value) {
		// In a ClusterPolicy such a key is a condition, and "+(key)" sets what is absent.
		if !strings.HasPrefix(strings.TrimPrefix(key, "<"), "(") {
			names = append(names, strings.Trim(key, "+=()"))
			names = append(names, namesInValue(field)...)
		}
	}
	return append(names, object.Text(value, "name"))
}

// namesInRule returns what the part "mutate" of a ClusterPolicy's rule writes.
func namesInRule(mutate any) []string {
	names := slices.Concat(namesInValue(object.Get(mutate, "patchStrategicMerge")),
		namesInCode(object.Text(mutate, "patchesJson6902")))
	for _, inner := range object.List(mutate, "foreach") {
		names = append(names, namesInRule(inner)...)
	}
	return names
}

// anyOf matches each of some names as a whole, in a text in lower case. It is nil if none of them tells a field.
func anyOf(names []string) *regexp.Regexp {
	var telling []string
	for _, name := range names {
		name = strings.ToLower(strings.Trim(name, `"`))
		if strings.Trim(name, "-0123456789") != "" && !slices.Contains(structuralNames, name) {
			telling = append(telling, regexp.QuoteMeta(name))
		}
	}
	if len(telling) == 0 {
		return nil
	}
	return regexp.MustCompile(`\b(?:` + strings.Join(telling, "|") + `)\b`)
}

// DecidingText returns, in lower case, the parts of CEL policies, bindings and exceptions that read an object.
func DecidingText(objects ...*object.Object) string {
	var parts []any
	for _, o := range objects {
		spec := object.Map(o.Content, "spec")
		for _, list := range []string{"matchConditions", "variables", "validations"} {
			parts = append(parts, textsAt(spec, list, "expression"))
		}
		parts = append(parts, object.Get(spec, "matchConstraints", "objectSelector"),
			object.Get(spec, "matchResources", "objectSelector"))
	}
	return strings.ToLower(fmt.Sprintf("%v", parts))
}
