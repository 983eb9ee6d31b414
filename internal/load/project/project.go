// Package project reads precast.yaml: which apps go to which clusters, and with what changes.
package project

import (
	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/lock"
)

// The project file's name, and the version of a cluster that neither it nor the lock gives one for.
const (
	FileName          = "precast.yaml"
	DefaultKubernetes = "1.34"
)

// Project is a validated project file.
type Project struct {
	Spec
	Name string
	// Root is the project's folder: absolute, with symbolic links resolved.
	Root string
	// Node is the project file, for locating findings.
	Node *document.Node
	// Lock is nil when there is no lock file.
	Lock *lock.File
	// Fleet holds each cluster's facts, by name.
	Fleet map[string]generators.Cluster
	// PlatformKnown holds the clusters whose platform was given or discovered, and is no default.
	PlatformKnown map[string]bool

	speller finding.Speller
}

// Spec mirrors the schema's #Project.spec, which documents its fields.
type Spec struct {
	Namespace       string               `json:"namespace"`
	Distributions   map[string]string    `json:"distributions"`
	Agent           Agent                `json:"agent"`
	Output          Output               `json:"output"`
	RequiredVersion string               `json:"requiredVersion"`
	Delivery        *Delivery            `json:"delivery"`
	Policies        []string             `json:"policies"`
	Admission       Admission            `json:"admission"`
	External        External             `json:"external"`
	Waivers         []*Waiver            `json:"waivers"`
	Clusters        []generators.Cluster `json:"clusters"`
	Apps            []*App               `json:"apps"`
}

// Agent configures the in-cluster agent.
type Agent struct {
	Image string `json:"image"`
}

// Output names the output folders, as clean slash-separated paths inside the project.
type Output struct {
	Overlays string `json:"overlays"`
	Golden   string `json:"golden"`
}

// Admission is who applies the output.
type Admission struct {
	User   string   `json:"user"`
	Groups []string `json:"groups"`
}

// External is what the clusters have and the project does not.
type External struct {
	Kinds   []ExternalKind   `json:"kinds"`
	Objects []ExternalObject `json:"objects"`
}

// ExternalKind is a kind whose CRD something else installs.
type ExternalKind struct {
	Group  string `json:"group"`
	Kind   string `json:"kind"`
	Plural string `json:"plural"`
	Scope  string `json:"scope"`
}

// ExternalObject is an object that may be referred to without being rendered.
type ExternalObject struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Waiver lets a policy finding pass.
type Waiver struct {
	Rule     string    `json:"rule"`
	Object   string    `json:"object"`
	Clusters *Selector `json:"clusters"`
	Reason   string    `json:"reason"`

	// Selected names the clusters that the waiver holds on, in order.
	Selected []string `json:"-"`
	Source   `json:"-"`
}

// App is a set of inputs that is placed on clusters.
type App struct {
	Name       string      `json:"name"`
	Inputs     []string    `json:"inputs"`
	Clusters   *Selector   `json:"clusters"`
	Overrides  []*Override `json:"overrides"`
	Patches    []*Patch    `json:"patches"`
	Components []string    `json:"components"`

	// Placement names the clusters that get the app, in order.
	Placement []string `json:"-"`
	Source    `json:"-"`
}

// Override changes an app on some of its clusters.
type Override struct {
	Clusters      *Selector         `json:"clusters"`
	Target        *Target           `json:"target"`
	Inputs        []string          `json:"inputs"`
	Distributions map[string]string `json:"distributions"`
	Patches       []*Patch          `json:"patches"`
	Components    []string          `json:"components"`
	// Patch is dropped once it is read, as a fleet has thousands. Merging takes it from Source, with its lines.
	Patch map[string]any `json:"patch"`

	// Selected names the clusters that the override applies to, in order.
	Selected []string `json:"-"`
	Source   `json:"-"`
}

// HasPatch reports whether the override changes an input's fields.
func (o *Override) HasPatch() bool {
	return !o.Node.Get("patch").IsNull()
}

// Patch changes generated objects.
type Patch struct {
	Target Target         `json:"target"`
	Patch  map[string]any `json:"patch"`
	Source `json:"-"`
}

// Target picks objects. Its empty fields match anything.
type Target struct {
	Kind      string  `json:"kind"`
	Name      string  `json:"name"`
	Namespace string  `json:"namespace"`
	Group     *string `json:"group"`
}

// Matches reports whether the target picks an object.
func (t *Target) Matches(id object.ID) bool {
	return t.Kind == id.Kind && (t.Name == "" || t.Name == id.Name) &&
		(t.Namespace == "" || t.Namespace == id.Namespace) && (t.Group == nil || *t.Group == id.Group)
}

// Source is the part of the project file that an entry was read from.
type Source struct {
	Node *document.Node
	Path string
}

// Locate returns the place of a field of the entry.
func (s Source) Locate(field string) finding.Location {
	at := s.Node.Locate(field)
	if at.Path == "" {
		at.Path = s.Path
	} else {
		at.Path = s.Path + "." + at.Path
	}
	return at
}
