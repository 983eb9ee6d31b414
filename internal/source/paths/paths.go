// Package paths is the source for files and kustomizations that belong to no project.
// The files are one cluster, and each kustomization is another. With neither, there is one empty cluster.
package paths

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/build/input"
	"github.com/precast-run/precast/internal/build/kustomize"
	"github.com/precast-run/precast/internal/build/spec"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/git"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/tree"
	"github.com/precast-run/precast/internal/source/project"
)

// filesCluster is the name of the cluster that the files go to, unless the options give another.
const filesCluster = "default"

// Options stand in for a project file. Their paths start at the folder that Open is given.
type Options struct {
	// Files may name folders.
	Files, Kustomizations []string
	manifest.PolicyPaths
	// Schemas are files, folders and URLs.
	Schemas []string
	// Follow holds entry paths, each of which is a cluster. It goes with neither files nor kustomizations.
	Follow []string
	// IsUnrestricted lets a kustomization name files outside its folder.
	IsUnrestricted bool
	// Streams are inputs that cannot be read again, such as standard input.
	Streams []input.File
	// Namespace, if set, replaces the objects' own.
	Namespace     string
	Distributions map[string]string
	AgentImage    string
	// Lock is the lock's file, which need not exist.
	Lock string
	// Cluster's empty fields get their defaults.
	Cluster generators.Cluster
}

// Source is the paths in one tree. It implements [source.Source].
type Source struct {
	options Options
	tree    *tree.Tree
	files   []input.File
	// folders holds each kustomization's folder or entry path, by the name of its cluster.
	folders  map[string]string
	policies manifest.Policies
	// nested holds the folders of other repositories that some of the inputs are in.
	nested []string
}

// Open finds the paths on the disk, and reads the files.
func Open(ctx context.Context, dir string, options Options) (*Source, error) {
	disk, err := tree.Disk(dir)
	if err != nil {
		return nil, err
	}
	s := &Source{options: options, tree: disk, folders: map[string]string{}}
	if s.options.Cluster.Name == "" {
		s.options.Cluster.Name = filesCluster
	}
	for _, name := range options.Kustomizations {
		if err := s.addKustomization(name); err != nil {
			return nil, err
		}
	}
	for _, name := range options.Follow {
		if _, err := s.tree.Stat(name); err != nil {
			return nil, err
		}
		s.folders[s.tree.Rel(name)] = s.tree.Rel(name)
	}
	s.tree = disk.WithBoundary(s.boundary(ctx))
	if s.files, err = ReadInputs(s.tree, options.Files); err != nil {
		return nil, err
	}
	s.nested = s.nestedRepositories(ctx)
	s.files = append(s.files, options.Streams...)
	if s.policies, err = options.Find(s.tree); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Source) addKustomization(name string) error {
	if kustomize.IsRemote(name) {
		return fmt.Errorf("-k %s is remote, and a check uses no network: clone it first", name)
	}
	info, err := s.tree.Stat(name)
	if err != nil {
		return err
	}
	// A hook or a glob names the kustomization's own file.
	if !info.IsDir() {
		name = path.Dir(name)
	}
	folder := s.tree.Rel(name)
	cluster := folder
	if cluster == s.options.Cluster.Name {
		cluster = "./" + folder
	}
	s.folders[cluster] = folder
	return nil
}

// boundary returns how far the paths in kustomizations and charts may reach.
func (s *Source) boundary(ctx context.Context) string {
	folders, inside := slices.Sorted(maps.Values(s.folders)), "."
	if len(folders) > 0 && len(s.options.Follow) == 0 {
		inside = folders[0]
	}
	if repository, err := git.Open(ctx, s.tree.Abs(inside)); err == nil {
		return repository.Top
	}
	// Nothing says where such a kustomization's repository ends.
	if slices.ContainsFunc(folders, func(folder string) bool { return folder == "." || !filepath.IsLocal(folder) }) {
		return "/"
	}
	return s.tree.Dir()
}

// ReadInputs reads files, and those of folders, each once however many of the names stand for it.
func ReadInputs(files *tree.Tree, names []string) ([]input.File, error) {
	var inputs []input.File
	isRead := map[string]bool{}
	for _, name := range names {
		found, err := files.Expand(name, input.Extensions...)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("the folder %s holds no files that end in %s", name,
				strings.Join(input.Extensions, ", "))
		}
		for _, file := range found {
			if isRead[files.Abs(file)] {
				continue
			}
			isRead[files.Abs(file)] = true
			data, err := files.ReadText(file)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, input.File{Name: file, Data: data})
		}
	}
	return inputs, nil
}

func (s *Source) newCluster(name string, entry spec.Entry) *spec.Cluster {
	cluster := &spec.Cluster{Cluster: s.options.Cluster, IsAnonymous: len(s.folders) == 0, Entry: entry}
	cluster.Name = name
	cluster.FillDefaults()
	return cluster
}

// Fleet implements [source.Source].
func (s *Source) Fleet() (*spec.Fleet, finding.List) {
	fleet := &spec.Fleet{
		Tree: s.tree, Clusters: map[string]*spec.Cluster{}, Policies: s.policies, IsFragment: true,
		Schemas:   s.options.Schemas,
		Namespace: cmp.Or(s.options.Namespace, "default"), ForcesNamespace: s.options.Namespace != "",
		Distributions: s.options.Distributions, AgentImage: s.options.AgentImage, NoHistory: s.checkHistory(),
	}
	// Each cluster has one app, of its own name.
	add := func(name string, app *spec.App) {
		cluster := s.newCluster(name, app.Entry)
		app.Name, app.Namespace, app.Placement, app.IsLiteral = name, fleet.Namespace, []string{name}, true
		fleet.Clusters[name], fleet.Apps = cluster, append(fleet.Apps, app)
	}
	if o := s.options; len(o.Files)+len(o.Streams)+len(o.Kustomizations)+len(o.Follow) == 0 {
		fleet.Clusters[s.options.Cluster.Name] = s.newCluster(s.options.Cluster.Name, spec.EntryAt("."))
		return fleet, nil
	}
	if len(s.files) > 0 {
		app := &spec.App{Entry: spec.EntryAt(s.files[0].Name)}
		for _, file := range s.files {
			app.Files = append(app.Files, spec.File(file))
		}
		add(s.options.Cluster.Name, app)
	}
	for _, cluster := range slices.Sorted(maps.Keys(s.folders)) {
		folder := s.folders[cluster]
		if len(s.options.Follow) > 0 {
			fleet.Clusters[cluster] = s.newCluster(cluster, spec.EntryAt(folder))
			fleet.Clusters[cluster].Follow = []string{folder}
			continue
		}
		add(cluster, &spec.App{
			Inputs: []spec.Input{{Path: folder, IsKustomization: true}}, IsAppliedAsIs: true,
			IsRestricted: !s.options.IsUnrestricted, Entry: spec.EntryAt(folder),
		})
	}
	var findings finding.List
	fleet.Lock, findings = project.ReadLock(s.tree, cmp.Or(s.options.Lock, project.LockName))
	if findings.HasErrors() {
		return nil, findings
	}
	return fleet, findings
}
