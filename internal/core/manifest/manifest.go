// Package manifest reads plain Kubernetes objects from files and folders.
package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// Extensions are those of the files that a folder is searched for.
var Extensions = []string{".yaml", ".yml", ".json"}

// Dir is the folder that relative paths start from. Findings show paths as they were given.
type Dir string

func (d Dir) resolve(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(string(d), name)
}

// IsFolder reports whether there is a folder at path.
func (d Dir) IsFolder(path string) bool {
	info, err := os.Stat(d.resolve(path))
	return err == nil && info.IsDir()
}

// Find returns path if it is a file, and else the files below it that have one
// of the extensions. It follows links, and passes over hidden files and folders.
func (d Dir) Find(path string, extensions ...string) ([]string, error) {
	info, err := os.Stat(d.resolve(path))
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{filepath.ToSlash(filepath.Clean(path))}, nil
	}
	return d.search(path, extensions, map[string]bool{})
}

// search visits each folder once, however many links lead to it.
func (d Dir) search(folder string, extensions []string, visited map[string]bool) (files []string, err error) {
	target, err := filepath.EvalSymlinks(d.resolve(folder))
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil || visited[target] {
		return nil, err
	}
	visited[target] = true
	entries, err := os.ReadDir(target)
	if err != nil {
		return nil, fmt.Errorf("searching %s: %w", folder, err)
	}
	for _, entry := range entries {
		switch name := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case d.IsFolder(name):
			below, err := d.search(name, extensions, visited)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case slices.Contains(extensions, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.ToSlash(name))
		}
	}
	return files, nil
}

// Read returns the bytes of a file.
func (d Dir) Read(file string) ([]byte, error) {
	return document.ReadFile(d.resolve(file))
}

// Load returns the objects in files and folders, reading each file once. It
// leaves out kustomizations and precast's own kinds, which no cluster holds.
func (d Dir) Load(paths ...string) ([]*object.Object, finding.List, error) {
	var objects []*object.Object
	var findings finding.List
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := d.Find(path, Extensions...)
		if err != nil {
			return nil, nil, err
		}
		for _, file := range files {
			if seen[file] || strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) == "kustomization" {
				continue
			}
			seen[file] = true
			data, err := d.Read(file)
			if err != nil {
				return nil, nil, err
			}
			found, mistakes := Parse(file, data)
			objects = append(objects, found...)
			findings = append(findings, mistakes...)
		}
	}
	return slices.DeleteFunc(objects, func(o *object.Object) bool { return o.Group == "precast.run" }), findings, nil
}
