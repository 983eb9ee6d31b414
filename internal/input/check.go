package input

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-run/precast/internal/catalog"
	"github.com/precast-run/precast/internal/document"
	"github.com/precast-run/precast/internal/fieldpath"
	"github.com/precast-run/precast/internal/finding"
	"github.com/precast-run/precast/internal/kinds"
)

const ruleMetadata = "input/metadata"

// closedGroups have no kinds but those with a generator.
var closedGroups = []string{"precast.run", "llamastack.io"}

// NearMiss reports a resource that would pass through only because its kind or
// group is slightly wrong.
func NearMiss(doc *document.Node, known *catalog.Catalog) finding.List {
	id, apiVersion := IDOf(doc), doc.Text("apiVersion")
	miss := func(field, resolution string) finding.List {
		return finding.List{finding.NewError("input/unknown-kind", doc.Locate(field),
			fmt.Sprintf("there is no kind %s in %s", id.Kind, apiVersion), resolution)}
	}
	_, declared := known.Lookup(id.Group, id.Kind)
	for _, kind := range kinds.All() {
		switch sameKind, sameGroup := id.Kind == kind.Name, id.Group == kind.Group(); {
		case sameKind && (sameGroup || !declared):
			return miss("apiVersion", fmt.Sprintf("Did you mean %q? %s", kind.APIVersion, declareHint))
		case !declared && resembles(id.Kind, kind.Name) && (sameGroup || resembles(id.Group, kind.Group())):
			return miss("kind", fmt.Sprintf("Did you mean %q, in %s?", kind.Name, kind.APIVersion))
		}
	}
	if declared {
		return nil
	}
	var siblings []string
	for _, kind := range known.All() {
		if kind.Group == id.Group {
			siblings = append(siblings, kind.Kind)
		}
		// Only Kubernetes' own groups lack a dot, so such a group is no vendor's.
		if kind.Kind == id.Kind && (resembles(id.Group, kind.Group) || !strings.Contains(id.Group, ".")) {
			return miss("apiVersion", fmt.Sprintf("Did you mean %s? %s", describeGroup(kind.Group), declareHint))
		}
	}
	suggestion := finding.DidYouMean(id.Kind, siblings)
	if slices.Contains(closedGroups, id.Group) || !strings.Contains(id.Group, ".") || suggestion != "" && isBuiltinGroup(id.Group) {
		return miss("kind", suggestion+"Correct the kind or its apiVersion. "+declareHint)
	}
	return nil
}

const declareHint = "If the kind is another product's, declare it under spec.external.kinds."

func resembles(word, known string) bool {
	_, near := finding.Closest(word, []string{known})
	return near
}

func describeGroup(group string) string {
	if group == "" {
		return `"v1"`
	}
	return fmt.Sprintf("the group %q", group)
}

func isBuiltinGroup(group string) bool {
	return slices.ContainsFunc(catalog.Builtin().All(), func(kind catalog.Kind) bool { return kind.Group == group })
}

// CheckMetadata reports what would keep a resource from being told apart,
// labelled or built by kustomize.
func CheckMetadata(doc *document.Node) finding.List {
	var findings finding.List
	subject := strings.TrimSpace(doc.Text("kind") + " " + doc.Text("metadata", "name"))
	fail := func(at finding.Location, message, resolution string) {
		findings = append(findings, finding.NewError(ruleMetadata, at, subject+": "+message, resolution))
	}
	needsText := func(path string, n *document.Node) bool {
		_, isText := n.Scalar.(string)
		if !isText && n.Unquoted != "" {
			fail(doc.Locate(path), fmt.Sprintf("%s must be a string, and YAML does not read the unquoted %s as one", path, n.Unquoted),
				fmt.Sprintf("Put it in quotes: %q.", n.Unquoted))
		} else if !isText {
			fail(doc.Locate(path), path+" must be a string", "Write it as text, in quotes.")
		}
		return isText
	}

	switch name := doc.Get("metadata", "name"); {
	case name.IsNull() || name.Scalar == "":
		fail(doc.Locate("metadata"), "metadata.name is required", "Name the resource. A generated name cannot be kept in Git.")
	case needsText("metadata.name", name) && !isPathSegment(doc.Text("metadata", "name")):
		fail(doc.Locate("metadata.name"), "no Kubernetes object can have this name", "Use no slash, percent sign, comma or control character.")
	}
	if n := doc.Get("metadata", "namespace"); n != nil && needsText("metadata.namespace", n) {
		if namespace := doc.Text("metadata", "namespace"); len(validation.IsDNS1123Label(namespace)) > 0 {
			fail(doc.Locate("metadata.namespace"), fmt.Sprintf("%q is not a valid namespace", namespace),
				"Use at most 63 lower-case letters, digits and hyphens, or leave it out for the project's own.")
		}
	}
	for _, key := range []string{"labels", "annotations"} {
		entries := doc.Get("metadata", key)
		if entries == nil {
			continue
		}
		if entries.Kind != document.Map {
			fail(doc.Locate("metadata."+key), "metadata."+key+" must be a map", "Write each as key: value.")
		}
		for _, field := range entries.Fields {
			path := fieldpath.Child("metadata."+key, field.Key)
			if problem := entryProblem(key, field); problem != "" {
				fail(field.Pos.At(path), path+" is invalid: "+problem, "Follow Kubernetes' rules for "+key+".")
			} else {
				needsText(path, field.Value)
			}
		}
	}
	return findings
}

// isPathSegment also refuses a comma, at which kustomize splits the names that it remembers.
func isPathSegment(name string) bool {
	return name != "." && name != ".." && !strings.ContainsAny(name, "/%,") && finding.Printable(name) == name && strings.TrimSpace(name) == name
}

func entryProblem(mapName string, field document.Field) string {
	if mapName == "annotations" {
		return first(validation.IsQualifiedName(strings.ToLower(field.Key)))
	}
	return first(append(validation.IsQualifiedName(field.Key), validation.IsValidLabelValue(field.Value.Text())...))
}

func first(problems []string) string {
	if len(problems) == 0 {
		return ""
	}
	// The regular expression that follows helps nobody.
	problem, _, _ := strings.Cut(problems[0], " (e.g.")
	return problem
}

// AmbiguousWords warns of words such as "on" in a resource whose schema is not
// known, where nothing else can tell whether a boolean was meant.
func AmbiguousWords(doc *document.Node) finding.List {
	var findings finding.List
	var visit func(n *document.Node, path string)
	visit = func(n *document.Node, path string) {
		if n.IsLegacyBoolean() {
			findings = append(findings, finding.NewWarning("input/ambiguous-word", n.Pos.At(path),
				fmt.Sprintf("%s: the unquoted %s is read as the boolean %v, as kubectl reads it", IDOf(doc), n.Unquoted, n.Scalar),
				fmt.Sprintf("Write %v, or %q for text.", n.Scalar, n.Unquoted)))
		}
		for _, field := range n.Fields {
			visit(field.Value, fieldpath.Child(path, field.Key))
		}
		for i, item := range n.Items {
			visit(item, fieldpath.Index(path, i))
		}
	}
	visit(doc, "")
	return findings
}
