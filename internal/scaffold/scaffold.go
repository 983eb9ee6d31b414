// Package scaffold writes a new project.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"text/template"

	"github.com/precast-run/precast/internal/project"
)

//go:embed templates
var templates embed.FS

// choices are what the templates are filled with.
type choices struct {
	App string
	// Output is the folder for the output folders, when their usual names are taken.
	Output string
}

// Write writes a project into a folder, which need not exist, and returns the
// files' paths. It keeps clear of the folders that are there.
func Write(dir string) ([]string, error) {
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	if exists(project.FileName) {
		return nil, fmt.Errorf("%s already exists: run `precast render` to render it", filepath.Join(dir, project.FileName))
	}
	unused := func(parent, name string) string {
		candidate := name
		for i := 2; exists(filepath.Join(parent, candidate)); i++ {
			candidate = fmt.Sprintf("%s-%d", name, i)
		}
		return candidate
	}
	c := choices{App: unused("apps", "chat")}
	// Other folders in overlays/ are in nobody's way.
	if exists("overlays/base") || exists("overlays/clusters") || exists("golden") {
		c.Output = unused(".", "rendered")
	}
	var written []string
	for _, file := range [][2]string{{"llsd.yaml", "apps/" + c.App + "/llsd.yaml"}, {"namespace.yaml", "apps/" + c.App + "/namespace.yaml"}, {"precast.yaml", project.FileName}} {
		path := filepath.Join(dir, file[1])
		if err := create(path, file[0], c); err != nil {
			return nil, fmt.Errorf("writing the project: %w", err)
		}
		written = append(written, path)
	}
	return written, nil
}

func create(path, templateName string, c choices) error {
	var content bytes.Buffer
	if err := template.Must(template.ParseFS(templates, "templates/"+templateName)).Execute(&content, c); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content.Bytes())
	return errors.Join(err, file.Close())
}
