package cli

import (
	"os"
	"regexp"
	"strings"

	"github.com/precast-run/precast/internal/document"
)

var (
	secretKind = regexp.MustCompile(`\bkind"?:\s*["']?Secret\b`)
	secretData = regexp.MustCompile(`\b(?:data|stringData)"?:`)
	// harmlessLine matches the lines of a Secret that hold none of its data.
	harmlessLine = regexp.MustCompile(`^(?:(?:apiVersion|kind|type|metadata|data|stringData):[^{]*|  name(?:space)?: [-.a-z0-9]+)$`)
)

// remember keeps a file's lines for excerpts, less those that may hold a Secret's data: findings end up in CI logs.
func (e *environment) remember(name string, data []byte) {
	if e.lines == nil {
		e.lines = map[string][]string{}
	}
	var lines []string
	for _, doc := range strings.SplitAfter(string(document.Normalize(data)), "\n---") {
		own := strings.Split(doc, "\n")
		if secretKind.MatchString(doc) && secretData.MatchString(doc) {
			for i, line := range own {
				if !harmlessLine.MatchString(line) {
					own[i] = ""
				}
			}
		}
		// A document starts in the middle of its separator's line.
		if len(lines) > 0 {
			lines[len(lines)-1], own = lines[len(lines)-1]+own[0], own[1:]
		}
		lines = append(lines, own...)
	}
	e.lines[name] = lines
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
