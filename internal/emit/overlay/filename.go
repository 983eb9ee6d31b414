package overlay

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/object"
)

var unsafeInName = regexp.MustCompile(`[^a-z0-9.-]`)

// FileName returns a file name that depends on the object alone, is valid on
// every system, and differs between objects even where case does not count.
func FileName(id object.ID) string {
	const longest = 120
	kind := strings.ToLower(id.Kind)
	if _, builtin := catalog.Builtin().Lookup(id.Group, id.Kind); !builtin || id.Group == "events.k8s.io" {
		kind += "." + id.Group
	}
	parts := slices.DeleteFunc([]string{kind, id.Namespace, id.Name}, func(part string) bool { return part == "" })
	exact := strings.Join(parts, "_")
	for i, part := range parts {
		parts[i] = unsafeInName.ReplaceAllString(strings.ToLower(part), "-")
	}
	name := strings.Join(parts, "_")
	if name != exact || len(name) > longest {
		sum := sha256.Sum256([]byte(id.Key()))
		name = name[:min(len(name), longest)] + "+" + hex.EncodeToString(sum[:4])
	}
	return name + ".yaml"
}
