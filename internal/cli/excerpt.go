package cli

import (
	"os"
	"strings"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/redact"
)

// remember keeps a file's lines for the excerpts of findings.
func (e *environment) remember(name string, data []byte) {
	if e.lines == nil {
		e.lines = map[string][]string{}
	}
	e.lines[name] = redact.Lines(string(data))
}

// withholdOutput keeps excerpts from the files that findings about the output name. check's
// diff shows their lines, and one may be a link to any file of the machine.
func (e *environment) withholdOutput(findings finding.List) {
	for _, f := range findings {
		if strings.HasPrefix(f.Rule, "drift/") || f.Rule == "output/foreign-file" || f.Rule == "golden/unreadable" {
			e.remember(f.File, nil)
		}
	}
}

func (e *environment) sourceLine(name string, line int) (string, bool) {
	if _, known := e.lines[name]; !known {
		var data []byte
		if info, err := os.Stat(e.path(name)); err == nil && info.Mode().IsRegular() {
			data, _ = document.ReadFile(e.path(name))
		}
		e.remember(name, data)
	}
	lines := e.lines[name]
	if line < 1 || line > len(lines) || lines[line-1] == "" {
		return "", false
	}
	return lines[line-1], true
}
