package render

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/load/input"
	"github.com/precast-run/precast/internal/load/kinds"
	"github.com/precast-run/precast/internal/load/project"
	"github.com/precast-run/precast/internal/load/schema"
	"github.com/precast-run/precast/internal/render/component"
)

// app is an app whose files have been read.
type app struct {
	*project.App
	layer
	overrides            []*override
	reachesOtherClusters bool
}

type override struct {
	*project.Override
	layer
}

// layer is what an app, or one of its overrides, takes from files.
type layer struct {
	inputs     []*Input
	components []*component.Component
	// unreadable is set when a file had errors, so that nothing is blamed for what it held.
	unreadable bool
}

// New reads a project's inputs and components. The findings hold for every cluster.
func New(p *project.Project) (*Renderer, finding.List) {
	l := newLoader(&Renderer{Project: p})
	defer l.reader.Close()
	for _, a := range p.Apps {
		l.readApp(a)
	}
	search := project.Search{Extensions: []string{".yaml", ".yml", ".json", ".rego"}}
	for i, pattern := range p.Policies {
		files, findings := p.Files(pattern, search, p.Node.Locate(fieldpath.Index("spec.policies", i)))
		l.Policies = append(l.Policies, files...)
		l.findings = append(l.findings, findings...)
	}
	slices.Sort(l.Policies)
	l.Policies = slices.Compact(l.Policies)
	l.prepare()
	return l.Renderer, l.findings
}

// Loose stands in for the project file when files are rendered without one.
type Loose struct {
	// Project needs one cluster and no apps.
	Project *project.Project
	Files   []input.File
	// ForceNamespace makes the project's namespace replace the files' own.
	ForceNamespace bool
}

// NewLoose reads files as the one app of a project.
func NewLoose(loose Loose) (*Renderer, finding.List) {
	l := newLoader(&Renderer{Project: loose.Project, forceNamespace: loose.ForceNamespace})
	defer l.reader.Close()
	files := l.parse(loose.Files)
	if len(files.inputs) == 0 && !files.unreadable {
		l.findings = append(l.findings, finding.NewError(ruleEmpty, finding.StartOf(loose.Files[0].Name),
			"there is no resource to render", "Pass a file that holds a Kubernetes resource."))
	}
	l.apps = []*app{{App: &project.App{Name: "files", Placement: l.ClusterNames()}, layer: *files}}
	l.prepare()
	return l.Renderer, l.findings
}

const ruleEmpty = "input/empty"

type loader struct {
	*Renderer
	reader   *input.Reader
	findings finding.List
	// components and parsed keep what many overrides name from being read as many times.
	components map[string]*component.Component
	parsed     map[string]*layer
	inputs     []*Input
}

func newLoader(r *Renderer) *loader {
	return &loader{Renderer: r, reader: input.NewReader(), components: map[string]*component.Component{}, parsed: map[string]*layer{}}
}

func (l *loader) readApp(spec *project.App) {
	// An app's folder may hold its components and its overrides' inputs, which are not for every cluster.
	search := project.Search{Extensions: input.Extensions, Skip: map[string]bool{}}
	l.reserve(search.Skip, spec.Components)
	for _, o := range spec.Overrides {
		l.reserve(search.Skip, o.Components)
	}
	a := &app{App: spec}
	reserved := maps.Clone(search.Skip)
	for _, o := range spec.Overrides {
		a.overrides = append(a.overrides, &override{Override: o, layer: l.readLayer(o.Source, o.Inputs, o.Components, search)})
		for _, pattern := range o.Inputs {
			if !slices.ContainsFunc(spec.Inputs, func(own string) bool { return path.Clean(own) == path.Clean(pattern) }) {
				files, _ := l.Project.Files(pattern, search, finding.Location{})
				l.reserve(reserved, files)
			}
		}
	}
	search.Skip = reserved
	a.layer = l.readLayer(spec.Source, spec.Inputs, spec.Components, search)
	l.apps = append(l.apps, a)
}

// reserve adds real paths to a set. A path that has none is reported where it is read.
func (l *loader) reserve(set map[string]bool, names []string) {
	for _, name := range names {
		if resolved, err := l.Project.Resolve(name); err == nil {
			set[resolved] = true
		}
	}
}

func (l *loader) readLayer(source project.Source, inputs, components []string, search project.Search) layer {
	known := len(l.findings)
	var names []string
	seen := map[string]bool{}
	for i, pattern := range inputs {
		files, findings := l.Project.Files(pattern, search, source.Locate(fieldpath.Index("inputs", i)))
		l.findings = append(l.findings, findings...)
		for _, name := range files {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	var result layer
	if len(names) > 0 {
		result = *l.readFiles(names, source.Locate("inputs"))
	}
	for i, folder := range components {
		if c := l.readComponent(folder, source.Locate(fieldpath.Index("components", i))); c != nil {
			result.components = append(result.components, c)
		} else {
			result.unreadable = true
		}
	}
	result.unreadable = result.unreadable || l.findings[known:].HasErrors()
	if len(names) > 0 && len(result.inputs) == 0 && !result.unreadable {
		l.findings = append(l.findings, finding.NewWarning(ruleEmpty, source.Locate("inputs"), "these inputs hold no resource",
			"Add a resource to the files, or remove the entry."))
	}
	return result
}

func (l *loader) readFiles(names []string, at finding.Location) *layer {
	key := strings.Join(names, "\x00")
	if parsed, ok := l.parsed[key]; ok {
		return parsed
	}
	var files []input.File
	for _, name := range names {
		data, err := l.Project.ReadFile(name)
		if err != nil {
			l.findings = append(l.findings, project.Unreadable(at, name, err))
			continue
		}
		files = append(files, input.File{Name: name, Data: data})
	}
	parsed := l.parse(files)
	parsed.unreadable = parsed.unreadable || len(files) < len(names)
	l.parsed[key] = parsed
	return parsed
}

func (l *loader) parse(files []input.File) *layer {
	documents, findings := l.reader.Read(files)
	l.findings = append(l.findings, findings...)
	parsed := &layer{unreadable: findings.HasErrors()}
	for _, doc := range documents {
		parsed.inputs = append(parsed.inputs, &Input{Node: doc})
	}
	l.inputs = append(l.inputs, parsed.inputs...)
	return parsed
}

func (l *loader) readComponent(folder string, at finding.Location) *component.Component {
	c, read := l.components[folder]
	if !read {
		var findings finding.List
		c, findings = component.Load(l.Project, folder, at)
		l.components[folder] = c
		l.findings = append(l.findings, findings...)
	}
	return c
}

// prepare does what had to wait until every file was read.
func (l *loader) prepare() {
	p := l.Project
	l.Declared = kinds.Catalog().With(externalKinds(p)...)
	existing := append(externalKinds(p), definedKinds(l.policyDocuments())...)
	var documents []*document.Node
	for _, in := range l.inputs {
		documents = append(documents, in.Node)
	}
	l.Catalog = l.Declared.With(append(existing, definedKinds(documents)...)...)
	l.validator = schema.NewValidator()
	l.converter = newConverter()
	for _, in := range l.inputs {
		*in = *l.newInput(in.Node)
	}
	l.sharedContext = generators.Context{Fleet: p.Fleet, Distributions: p.Distributions, AgentImage: p.Agent.Image, Lock: p.Lock}
	l.sharedContext.Cache = memo.New[any, any](1024)
	if p.Delivery != nil {
		l.sharedContext.Delivery = p.Delivery.Tool
	}
	for _, o := range p.External.Objects {
		l.sharedContext.External = append(l.sharedContext.External, generators.Ref{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name})
	}
	for _, kind := range existing {
		l.sharedContext.Kinds = append(l.sharedContext.Kinds, generators.Ref{Group: kind.Group, Kind: kind.Kind})
	}
	l.placed = make(map[string][]*placement, len(p.Fleet))
	for _, a := range l.apps {
		a.reachesOtherClusters = a.layer.reachesOtherClusters() ||
			slices.ContainsFunc(a.overrides, func(o *override) bool { return o.reachesOtherClusters() })
		l.place(a)
	}
	l.crossCluster = sync.OnceValue(l.generateCrossCluster)
}

func (l *layer) reachesOtherClusters() bool {
	return slices.ContainsFunc(l.inputs, func(in *Input) bool { return in.Registration != nil && in.Registration.ReachesOtherClusters })
}

// definedKinds returns the kinds of the CRDs among documents.
func definedKinds(documents []*document.Node) []catalog.Kind {
	var defined []catalog.Kind
	for _, doc := range documents {
		if doc.Text("kind") != "CustomResourceDefinition" {
			continue
		}
		if kind, ok := catalog.FromCRD(doc.Content()); ok {
			defined = append(defined, kind)
		}
	}
	return defined
}

// policyDocuments leaves the files' mistakes for the policy stage to report.
func (l *loader) policyDocuments() []*document.Node {
	var documents []*document.Node
	for _, name := range l.Policies {
		if data, err := l.Project.ReadFile(name); err == nil && bytes.Contains(data, []byte("CustomResourceDefinition")) {
			found, _ := document.Parse(name, data)
			found, _ = manifest.Flatten(found...)
			documents = append(documents, found...)
		}
	}
	return documents
}

func externalKinds(p *project.Project) []catalog.Kind {
	var external []catalog.Kind
	for _, k := range p.External.Kinds {
		external = append(external, catalog.Kind{Group: k.Group, Kind: k.Kind, Plural: k.Plural, Namespaced: k.Scope == "Namespaced"})
	}
	return external
}
