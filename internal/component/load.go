// Package component runs hand-written Kustomize components on an app's
// objects, in memory and with nothing but the project's own files.
package component

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/precast-run/precast/internal/document"
	"github.com/precast-run/precast/internal/fieldpath"
	"github.com/precast-run/precast/internal/finding"
	"github.com/precast-run/precast/internal/object"
	"github.com/precast-run/precast/internal/project"
	"github.com/precast-run/precast/internal/yamlout"
)

const (
	ruleInvalid   = "component/invalid"
	ruleForbidden = "component/forbidden"
)

// Component is a component with every file that it refers to.
type Component struct {
	// At is the start of its kustomization.
	At finding.Location

	folder string
	files  map[string][]byte
	// added holds the resources that its files bring.
	added []*document.Node
	// replacesSchema is set when it has an openapi field.
	replacesSchema bool
	// built holds a result for each set of objects that it has been applied to.
	built sync.Map
}

var (
	// pluginFields run code or fetch charts, which a pure render cannot allow.
	pluginFields = []string{"generators", "transformers", "validators", "helmCharts", "helmGlobals", "helmChartInflationGenerator"}
	// remote matches what kustomize would fetch or clone.
	remote = regexp.MustCompile(`(?i)://|^git::|^github\.com[/:]|^[a-z][a-z0-9-]*@|^https?:`)
)

// Load reads the component in a folder of the project, or returns nil. At is where the project names it.
func Load(p *project.Project, folder string, at finding.Location) (*Component, finding.List) {
	l := &loader{project: p, Component: &Component{folder: path.Clean(folder), files: map[string][]byte{}}}
	if remote.MatchString(folder) {
		l.refuseRemote(folder, at)
	} else if root := l.readKustomization(l.folder, at); root != nil {
		if l.At = root.Locate(""); root.Text("kind") != "Component" {
			l.fail(ruleInvalid, root.Locate("kind"), "this kustomization is not a component",
				"Set kind to Component and apiVersion to kustomize.config.k8s.io/v1alpha1.")
		}
	}
	if l.findings.HasErrors() {
		return nil, l.findings
	}
	return l.Component, l.findings
}

type loader struct {
	*Component
	project  *project.Project
	findings finding.List
	// open holds the folders being read, to stop at a cycle.
	open []string
}

func (l *loader) fail(rule string, at finding.Location, message, resolution string) {
	l.findings = append(l.findings, finding.NewError(rule, at, message, resolution))
}

func (l *loader) refuseRemote(reference string, at finding.Location) {
	l.fail(ruleForbidden, at, fmt.Sprintf("%s is a remote reference, and a render uses no network", reference),
		"Copy what it refers to into the project.")
}

func (l *loader) readKustomization(folder string, at finding.Location) *document.Node {
	resolved, err := l.project.Resolve(folder)
	if err != nil {
		l.findings = append(l.findings, project.Outside(at, err))
		return nil
	}
	if slices.Contains(l.open, resolved) {
		l.fail(ruleInvalid, at, fmt.Sprintf("the kustomization in %s includes itself", folder), "Remove this reference.")
		return nil
	}
	l.open = append(l.open, resolved)
	defer func() { l.open = l.open[:len(l.open)-1] }()

	for _, base := range konfig.RecognizedKustomizationFileNames() {
		name := path.Join(folder, base)
		if _, err := os.Lstat(l.project.Abs(name)); err != nil {
			continue
		}
		if _, read := l.files[name]; read {
			return nil
		}
		known := len(l.findings)
		if documents := l.readYAML(name, at); len(documents) == 1 {
			l.readReferences(folder, documents[0])
			return documents[0]
		} else if len(l.findings) == known {
			l.fail(ruleInvalid, finding.StartOf(name), "a kustomization must be one YAML document", "Give it an apiVersion, a kind and its changes.")
		}
		return nil
	}
	l.fail(ruleInvalid, at, fmt.Sprintf("there is no kustomization.yaml in %s", folder), "Name a folder that holds a Kustomize component.")
	return nil
}

// reference is a path in a kustomization.
type reference struct {
	name string
	at   finding.Location
	// raw is set for a generator's file, which is data and need not be YAML.
	raw bool
}

func (l *loader) readReferences(folder string, kustomization *document.Node) {
	for _, ref := range l.references(kustomization) {
		name := path.Join(folder, ref.name)
		info, err := os.Stat(l.project.Abs(name))
		switch {
		case remote.MatchString(ref.name):
			l.refuseRemote(ref.name, ref.at)
		case path.IsAbs(ref.name):
			l.findings = append(l.findings, project.Outside(ref.at, fmt.Errorf("the path %s leaves the project", ref.name)))
		case err == nil && info.IsDir():
			l.readKustomization(name, ref.at)
		case ref.raw:
			l.read(name, ref.at)
		case strings.HasPrefix(ref.at.Path, "resources"):
			l.added = append(l.added, l.readYAML(name, ref.at)...)
		default:
			l.readYAML(name, ref.at)
		}
	}
}

// references lists the paths in a kustomization. Kustomize reads its field names in any case.
func (l *loader) references(kustomization *document.Node) []reference {
	var found []reference
	var visit func(n *document.Node, fieldPath, section, key string)
	visit = func(n *document.Node, fieldPath, section, key string) {
		for _, field := range n.Fields {
			visit(field.Value, fieldpath.Child(fieldPath, field.Key), section, strings.ToLower(field.Key))
		}
		for i, item := range n.Items {
			visit(item, fieldpath.Index(fieldPath, i), section, key)
		}
		text := n.Text()
		switch section + "." + key {
		case "configmapgenerator.files", "secretgenerator.files", "configmapgenerator.envs", "secretgenerator.envs",
			"configmapgenerator.env", "secretgenerator.env":
			if _, file, named := strings.Cut(text, "="); named && key == "files" {
				text = file
			}
		case "resources.", "bases.", "components.", "crds.", "configurations.", "patchesstrategicmerge.",
			"patches.path", "patchesjson6902.path", "replacements.path", "openapi.path":
		default:
			return
		}
		// An entry of several lines is a patch written inline.
		if text != "" && !strings.Contains(text, "\n") {
			found = append(found, reference{name: text, at: n.Pos.At(fieldPath), raw: strings.HasSuffix(section, "generator")})
		}
	}
	for _, field := range kustomization.Fields {
		if slices.ContainsFunc(pluginFields, func(name string) bool { return strings.EqualFold(name, field.Key) }) {
			l.fail(ruleForbidden, field.Pos.At(field.Key), fmt.Sprintf("%s runs plugins, which a component may not use", field.Key),
				"Use patches, replacements or another of the kustomization's own fields.")
		}
		l.replacesSchema = l.replacesSchema || strings.EqualFold(field.Key, "openapi")
		visit(field.Value, field.Key, strings.ToLower(field.Key), "")
	}
	return found
}

func (l *loader) read(name string, at finding.Location) bool {
	if _, err := l.project.Resolve(name); err != nil {
		l.findings = append(l.findings, project.Outside(at, err))
		return false
	}
	data, err := l.project.ReadFile(name)
	if err == nil && len(data) > document.MaxFileSize {
		err = fmt.Errorf("it is larger than %d MiB", document.MaxFileSize>>20)
	}
	if err != nil {
		l.findings = append(l.findings, project.Unreadable(at, name, err))
		return false
	}
	l.files[name] = data
	return true
}

// readYAML parses a file first, since kustomize's own errors have no line.
func (l *loader) readYAML(name string, at finding.Location) []*document.Node {
	if !l.read(name, at) {
		return nil
	}
	documents, findings := document.Parse(name, l.files[name])
	l.findings = append(l.findings, findings...)
	// Kustomize gets the values as they were read here: left to itself it would rewrite a date.
	var text []byte
	for i, doc := range documents {
		if i > 0 {
			text = append(text, object.Separator...)
		}
		if items, _ := doc.Value().([]any); len(items) > 0 {
			text = append(text, yamlout.MarshalList(items)...)
		} else if doc.Kind == document.Map {
			text = yamlout.Append(text, doc.Content())
		} else {
			l.fail(ruleInvalid, doc.Locate(""), "this is neither a resource nor a patch", "Write a map, or a list of operations.")
		}
	}
	l.files[name] = text
	return documents
}

// OriginOf returns the origin of an object that the component added or renamed.
func (c *Component) OriginOf(id object.ID) object.Origin {
	for _, doc := range c.added {
		if doc.Text("kind") == id.Kind && doc.Text("metadata", "name") == id.Name {
			return doc
		}
	}
	return &document.Node{Pos: c.position()}
}

func (c *Component) position() document.Position {
	return document.Position{File: c.At.File, Line: c.At.Line, Column: c.At.Column}
}
