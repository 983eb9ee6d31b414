package scaffold

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/load/input"
	"github.com/precast-run/precast/internal/load/kinds"
	"github.com/precast-run/precast/internal/load/project"
)

// maxAppName leaves room in a DNS label for a number that tells namesakes apart.
const maxAppName = 56

var notInAppName = regexp.MustCompile(`[^a-z0-9]+`)

// adopt makes an app of each file or folder, and leaves it where it is.
func (p *plan) adopt() error {
	if len(p.Adopt) == 0 {
		return nil
	}
	root, err := project.ResolveRoot(p.dir)
	if err != nil {
		return err
	}
	existing := &project.Project{Root: root}
	for _, given := range p.Adopt {
		if err := p.adoptOne(existing, given); err != nil {
			return fmt.Errorf("cannot adopt %s: %w", given, err)
		}
	}
	return nil
}

func (p *plan) adoptOne(existing *project.Project, given string) error {
	name := path.Clean(filepath.ToSlash(given))
	if resolved, err := filepath.EvalSymlinks(given); err == nil && filepath.IsAbs(given) {
		if relative, err := filepath.Rel(existing.Root, resolved); err == nil {
			name = filepath.ToSlash(relative)
		}
	}
	for _, other := range p.Apps {
		if project.Within(name, other.Input) || project.Within(other.Input, name) {
			return fmt.Errorf("it overlaps %s, and a file belongs to one app", other.Input)
		}
	}
	names, findings := existing.Files(name, project.Search{Extensions: input.Extensions}, finding.Location{})
	if err := firstError(findings); err != nil {
		return err
	}
	var files []input.File
	for _, file := range names {
		data, err := existing.ReadFile(file)
		if err != nil {
			return err
		}
		files = append(files, input.File{Name: file, Data: data})
	}
	a := &app{Name: numbered(appName(name), p.isAppName), Input: name}
	// Mistakes in the files are for the first render to report.
	resources, findings := input.Read(files)
	for _, f := range findings {
		if f.Rule == "input/kustomization" {
			p.note("precast does not run %s, so its namespace and patches are lost. Adopt what `kustomize build` prints, or keep it and use `precast fn`.",
				p.path(f.File))
		}
	}
	for _, resource := range resources {
		if kind := kinds.Lookup(resource.Text("apiVersion"), resource.Text("kind")); kind != nil && kind.Sample != nil {
			a.OnHub = a.OnHub || kind.Sample.OnHub
			p.Agent = p.Agent || kind.Sample.NeedsAgent
		}
	}
	// Only now is it known which clusters the app goes to.
	for _, resource := range resources {
		if resource.Text("kind") == "Namespace" {
			p.namespaces[namespace{resource.Text("metadata", "name"), a.OnHub}] = true
		}
	}
	p.addApp(a)
	return nil
}

// appName makes a DNS label of a path's last part.
func appName(name string) string {
	base := strings.ToLower(path.Base(name))
	for _, extension := range input.Extensions {
		base = strings.TrimSuffix(base, extension)
	}
	base = strings.Trim(notInAppName.ReplaceAllString(base, "-"), "-")
	return cmp.Or(strings.TrimRight(base[:min(len(base), maxAppName)], "-"), "app")
}
