package input

import (
	"fmt"
	"strings"

	"github.com/precast-run/precast/internal/document"
	"github.com/precast-run/precast/internal/fieldpath"
	"github.com/precast-run/precast/internal/finding"
)

// Check reports what no resource may have, whatever its kind.
func Check(doc *document.Node) finding.List {
	findings := checkMetadata(doc)
	refuse := func(at finding.Location, what, resolution string) {
		findings = append(findings, finding.NewError("input/unbuildable", at,
			fmt.Sprintf("%s: kustomize would refuse or change %s", IDOf(doc), what), resolution))
	}
	var path fieldpath.Stack
	walk(doc, &path, func(key string, n *document.Node) {
		if key == "<<" {
			refuse(n.Pos.At(path.String()), `the key "<<"`, "Rename it, or remove its quotes if it is meant as a merge key.")
		}
		for _, text := range []string{key, n.Text()} {
			if i := strings.IndexFunc(text, isUnbuildable); i >= 0 {
				refuse(n.Pos.At(path.String()), fmt.Sprintf("the control character %U", []rune(text[i:])[0]),
					"Remove it: it often comes of reading text in the wrong encoding. Binary content goes in binaryData.")
			}
		}
	})
	return findings
}

// isUnbuildable picks the characters that JSON leaves as they are and YAML does
// not allow. Kustomize writes its output by reading the one as the other.
func isUnbuildable(r rune) bool {
	return r >= 0x7f && r <= 0x9f || r == 0xfffe || r == 0xffff
}

// AmbiguousWords warns of words such as "on" in a resource whose schema is not
// known, where nothing else can tell whether a boolean was meant.
func AmbiguousWords(doc *document.Node) finding.List {
	var findings finding.List
	var path fieldpath.Stack
	walk(doc, &path, func(_ string, n *document.Node) {
		if n.IsLegacyBoolean() {
			findings = append(findings, finding.NewWarning("input/ambiguous-word", n.Pos.At(path.String()),
				fmt.Sprintf("%s: the unquoted %s is read as the boolean %v, as kubectl reads it", IDOf(doc), n.Unquoted, n.Scalar),
				fmt.Sprintf("Write %v, or %q for text.", n.Scalar, n.Unquoted)))
		}
	})
	return findings
}

// walk visits every node below one, with its key, which is empty in a list.
func walk(n *document.Node, path *fieldpath.Stack, visit func(key string, n *document.Node)) {
	for _, field := range n.Fields {
		path.PushKey(field.Key)
		visit(field.Key, field.Value)
		walk(field.Value, path, visit)
		path.Pop()
	}
	for i, item := range n.Items {
		path.PushIndex(i)
		visit("", item)
		walk(item, path, visit)
		path.Pop()
	}
}
