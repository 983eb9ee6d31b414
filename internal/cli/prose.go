package cli

import (
	"io"
	"strings"

	"github.com/precast-run/precast/internal/core/finding"
)

// prose is a stream of text for people, in which a user's words are no command to CI.
type prose struct {
	io.Writer
}

func (p prose) Write(text []byte) (int, error) {
	if _, err := io.WriteString(p.Writer, finding.Inert(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}

// printLines writes prose that may still hold control characters.
func printLines(w io.Writer, text string) error {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(finding.Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	_, err := io.WriteString(prose{w}, b.String())
	return err
}
