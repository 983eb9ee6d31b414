package cli

import (
	"os"

	"github.com/precast-run/precast/internal/document"
	"github.com/precast-run/precast/internal/redact"
)

// remember keeps a file's lines for the excerpts of findings.
func (e *environment) remember(name string, data []byte) {
	if e.lines == nil {
		e.lines = map[string][]string{}
	}
	e.lines[name] = redact.Lines(string(document.Normalize(data)))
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
