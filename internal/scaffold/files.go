package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/precast-run/precast/internal/document"
	"github.com/precast-run/precast/internal/project"
	"github.com/precast-run/precast/internal/schema"
)

//go:embed templates
var templates embed.FS

// fill runs a template. They are part of the program, so a failure is a bug that any test shows.
func fill(name string, data any) []byte {
	t := template.New(filepath.Base(name)).Funcs(template.FuncMap{"scalar": scalar})
	var content bytes.Buffer
	if err := template.Must(t.ParseFS(templates, "templates/"+name)).Execute(&content, data); err != nil {
		panic(fmt.Sprintf("the embedded template %s is broken: %v", name, err))
	}
	return content.Bytes()
}

var (
	word     = regexp.MustCompile(`^[a-zA-Z][-\w./]*$`)
	keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

// scalar writes text on one line, so that it stays text in a block and between brackets.
func scalar(text string) string {
	if word.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

// checkProjectFile keeps a flag's value from making a project that does not load.
func checkProjectFile(content []byte) error {
	documents, findings := document.Parse(project.FileName, content)
	if !findings.HasErrors() {
		_, findings = schema.Of("#Project").Validate(documents[0], project.FileName)
	}
	if findings.HasErrors() {
		return fmt.Errorf("%s. %s", findings[0].Message, strings.TrimSuffix(findings[0].Resolution, "."))
	}
	return nil
}

func (p *plan) path(name string) string {
	return filepath.Join(p.dir, filepath.FromSlash(name))
}

func (p *plan) exists(name string) bool {
	_, err := os.Lstat(p.path(name))
	return err == nil
}

// numbered returns name, or name-2 and so on, whichever is the first that is not taken.
func numbered(name string, taken func(string) bool) string {
	candidate := name
	for i := 2; taken(candidate); i++ {
		candidate = fmt.Sprintf("%s-%d", name, i)
	}
	return candidate
}

// write creates the files. A root keeps a symbolic link from leading them out of the folder.
func (p *plan) write() (err error) {
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return err
	}
	var made []string
	defer func() {
		for i := len(made) - 1; err != nil && i >= 0; i-- {
			_ = root.Remove(made[i])
		}
		_ = root.Close()
	}()
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		for i, c := range name {
			if c == '/' && root.Mkdir(name[:i], 0o755) == nil {
				made = append(made, name[:i])
			}
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		made, p.Written = append(made, name), append(p.Written, p.path(name))
		_, err = file.Write(p.files[name])
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
