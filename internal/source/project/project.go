// Package project reads precast.yaml: which apps go to which clusters, and with what changes.
package project

import (
	"github.com/precast-run/precast/internal/build/spec"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/tree"
	"github.com/precast-run/precast/lock"
)

// FileName is the name of the project file.
const FileName = "precast.yaml"

// Project is a validated project file.
type Project struct {
	Spec
	Name string
	// Tree starts at the project's folder.
	Tree *tree.Tree
	// Node is the project file, for locating findings.
	Node *document.Node
	// Lock is nil when there is no lock file.
	Lock *lock.File
	// ClustersByName holds those of Spec.Clusters that do not repeat a name.
	ClustersByName map[string]*spec.Cluster

	speller finding.Speller
	// definitions serves the project file and those that it includes, of which [Project.Fingerprints] keeps account.
	definitions *tree.Tree
	// included holds the real paths of the files of spec.include, which are no inputs.
	included map[string]bool
}

// Spec mirrors the schema's #Project.spec, which documents its fields.
type Spec struct {
	Namespace       string            `json:"namespace"`
	Distributions   map[string]string `json:"distributions"`
	Agent           Agent             `json:"agent"`
	Output          Output            `json:"output"`
	RequiredVersion string            `json:"requiredVersion"`
	Delivery        *Delivery         `json:"delivery"`
	Policies        []PolicyEntry     `json:"policies"`
	Schemas         []string          `json:"schemas"`
	Admission       spec.Admission    `json:"admission"`
	External        spec.External     `json:"external"`
	Waivers         []*spec.Waiver    `json:"waivers"`
	Include         []spec.Include    `json:"include"`
	Values          map[string]any    `json:"values"`
	Clusters        []*spec.Cluster   `json:"clusters"`
	Apps            []*spec.App       `json:"apps"`
}

// Agent configures the in-cluster agent.
type Agent struct {
	Image string `json:"image"`
}

// Output names the output folders, as clean slash-separated paths inside the project.
type Output struct {
	Overlays string `json:"overlays"`
	Golden   string `json:"golden"`
	Layout   string `json:"layout"`
}

// LayoutApps is the layout with a golden file for each app of each cluster.
const LayoutApps = "apps"
