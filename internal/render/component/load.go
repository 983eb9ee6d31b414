// Package component runs hand-written Kustomize components on an app's
// objects, in memory and with nothing but the project's own files.
package component

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/load/project"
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
	// files holds what kustomize gets of each file but the kustomizations, which are written for each build.
	files          map[string][]byte
	kustomizations map[string]*document.Node
	// patches are in the order in which kustomize applies them.
	patches []*patch
	// added holds the resources that its files bring, by kind and name.
	added map[[2]string]*document.Node
	// replacesSchema is set when it has an openapi field.
	replacesSchema bool
	// built holds a result for each set of objects that it has been applied to.
	built memo.Pairs[object.Digest, []byte, finding.List]
}

// remote matches what kustomize would fetch or clone.
var remote = regexp.MustCompile(`(?i)://|^git::|^github\.com[/:]|^[a-z][a-z0-9-]*@|^https?:`)

// Load reads the component in a folder of the project, or returns nil. At is where the project names it.
func Load(p *project.Project, folder string, at finding.Location) (*Component, finding.List) {
	c := &Component{
		folder: path.Clean(folder), files: map[string][]byte{},
		kustomizations: map[string]*document.Node{}, added: map[[2]string]*document.Node{},
		built: memo.NewPairs[object.Digest, []byte, finding.List](1024),
	}
	l := &loader{Component: c, project: p, parsed: map[string][]*document.Node{}}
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
	// parsed holds the documents of each file that has been read.
	parsed map[string][]*document.Node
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
		if _, read := l.parsed[name]; read {
			return nil
		}
		known := len(l.findings)
		if documents := l.readYAML(name, at); len(documents) == 1 && documents[0].Kind == document.Map {
			l.kustomizations[name] = documents[0]
			l.checkKustomization(documents[0])
			l.readReferences(folder, documents[0])
			l.readPatches(name)
			return documents[0]
		} else if len(l.findings) == known {
			l.fail(ruleInvalid, finding.StartOf(name), "a kustomization must be one YAML map", "Give it an apiVersion, a kind and its changes.")
		}
		return nil
	}
	l.fail(ruleInvalid, at, fmt.Sprintf("there is no kustomization.yaml in %s", folder), "Name a folder that holds a Kustomize component.")
	return nil
}

func (l *loader) readReferences(folder string, kustomization *document.Node) {
	for _, ref := range references(kustomization) {
		name := path.Join(folder, ref.name)
		info, err := os.Stat(l.project.Abs(name))
		switch {
		case remote.MatchString(ref.name):
			l.refuseRemote(ref.name, ref.at)
		case path.IsAbs(ref.name):
			l.findings = append(l.findings, project.Outside(ref.at, fmt.Errorf("the path %s leaves the project", ref.name)))
		case err == nil && info.IsDir():
			l.readKustomization(name, ref.at)
		case ref.holds == data:
			l.readData(name, ref.at)
		case ref.holds == variables:
			l.readVariables(name, ref.at)
		case ref.holds == resources:
			l.readResources(name, ref.at)
		default:
			l.readYAML(name, ref.at)
		}
	}
}
