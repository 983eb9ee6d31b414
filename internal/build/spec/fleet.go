// Package spec says what to build: which apps go to which clusters, and with what changes.
// A source fills it in, from a project file or from the command line.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/apply"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/tree"
	"github.com/precast-run/precast/lock"
)

// Fleet is all that building and checking need to know.
type Fleet struct {
	Tree *tree.Tree
	// Finder searches the tree for inputs. Each user takes a copy.
	Finder tree.Finder
	// Lock is nil when there is no lock file.
	Lock *lock.File

	// Clusters is by name.
	Clusters map[string]*Cluster
	Apps     []*App
	// Values holds those that every app has.
	Values *document.Node

	// Namespace is for the objects that name none or, with ForcesNamespace, for all.
	Namespace       string
	ForcesNamespace bool
	Distributions   map[string]string
	AgentImage      string
	Delivery        Delivery

	// Schemas are files, folders and URLs of CRDs and JSON Schemas.
	Schemas   []string
	Policies  manifest.Policies
	Admission Admission
	External  External
	Waivers   []*Waiver
	// IsFragment is set when nothing can say what else the clusters have, or waive a finding.
	IsFragment bool
	// NoHistory is set if some input, such as standard input, cannot be in a commit. It says which.
	NoHistory error
}

// ErrOutsideRepository is one cause of [Fleet.NoHistory].
var ErrOutsideRepository = errors.New("outside the repository")

// Delivery is who applies the output.
type Delivery struct {
	apply.Policy
	// Namespace is the tool's own. Account is Argo CD's AppProject, or the ServiceAccount that Flux applies as.
	Namespace, Account string
	// PostBuild holds Flux's variables, or is nil.
	PostBuild *document.Node
}

// Cluster is a cluster as its source describes it.
type Cluster struct {
	generators.Cluster `json:",inline"`
	// Follow holds the paths that someone has applied by hand, from which a delivery tool finds all the rest.
	Follow []string `json:"follow"`
	// Server is the address by which Argo CD's Applications name the cluster.
	Server string `json:"server"`
	// IsPlatformKnown is set if the platform was given or discovered, and is no default.
	IsPlatformKnown bool `json:"-"`
	// FullVersion is the version of Kubernetes with its patch release, if that was given. Only charts see it.
	FullVersion string `json:"-"`
	// IsAnonymous is set if the user knows of no cluster, so that findings name none.
	IsAnonymous bool `json:"-"`
	Entry       `json:"-"`
}

// FillDefaults gives the cluster a platform and a minor version.
func (c *Cluster) FillDefaults() {
	c.IsPlatformKnown = c.Platform != ""
	c.Platform = cmp.Or(c.Platform, generators.Kubernetes)
	c.FullVersion = strings.TrimPrefix(cmp.Or(c.Kubernetes, generators.DefaultKubernetes), "v")
	parts := strings.Split(c.FullVersion, ".")
	c.Kubernetes = strings.Join(parts[:min(len(parts), 2)], ".")
}

// ClusterNames returns the clusters' names, in order.
func (f *Fleet) ClusterNames() []string {
	return slices.Sorted(maps.Keys(f.Clusters))
}

// CheckCluster returns an error unless the fleet has a cluster.
func (f *Fleet) CheckCluster(name string) error {
	if f.Clusters[name] != nil {
		return nil
	}
	all := f.ClusterNames()
	return fmt.Errorf("the project has no cluster %q. %sIts clusters are %s", name, finding.DidYouMean(name, all),
		finding.Abbreviate(all, 12))
}

// Entry is the part of a file that a cluster, an app or the like was read from.
type Entry struct {
	Node *document.Node
	// Path is the entry's field in its file.
	Path string
}

// EntryAt returns the entry of something that no file describes. Its findings point at the start of a file or folder.
func EntryAt(name string) Entry {
	return Entry{Node: &document.Node{Kind: document.Map, Pos: document.Position{File: name, Line: 1, Column: 1}}}
}

// Locate returns the place of a field of the entry.
func (e Entry) Locate(field string) finding.Location {
	at := e.Node.Locate(field)
	if at.Path == "" {
		at.Path = e.Path
	} else {
		at.Path = e.Path + "." + at.Path
	}
	return at
}

// Follows reports whether any cluster has paths to follow.
func (f *Fleet) Follows() bool {
	for _, cluster := range f.Clusters {
		if len(cluster.Follow) > 0 {
			return true
		}
	}
	return false
}
