package finding

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
)

const (
	// maxClustersShown keeps a finding about a whole fleet to one line; JSON lists them all.
	maxClustersShown = 8
	// excerptWidth keeps minified JSON from flooding the terminal.
	excerptWidth = 120
)

// ANSI styles.
const (
	styleError   = "1;31"
	styleWarning = "1;33"
	styleBold    = "1"
	styleGutter  = "34"
)

// Printer writes findings for people.
type Printer struct {
	Color bool
	// SourceLine returns a line of a file, or false if it cannot be shown.
	SourceLine func(file string, line int) (string, bool)
}

// Print writes each finding with its source line, and then a count.
func (p Printer) Print(w io.Writer, findings List) error {
	if len(findings) == 0 {
		return nil
	}
	var b strings.Builder
	for _, f := range findings {
		p.finding(&b, f)
	}
	fmt.Fprintf(&b, "%s, %s\n", Plural(findings.Count(Error), "error"), Plural(findings.Count(Warning), "warning"))
	_, err := io.WriteString(w, b.String())
	return err
}

func (p Printer) finding(b *strings.Builder, f Finding) {
	style := styleError
	if f.Severity == Warning {
		style = styleWarning
	}
	headline, detail, _ := strings.Cut(f.Message, "\n")
	fmt.Fprintf(b, "%s: %s: %s [%s]\n", p.paint(styleBold, Printable(f.String())), p.paint(style, string(f.Severity)),
		Printable(headline), Printable(f.Rule))
	p.excerpt(b, f.Location, style)
	indented(b, detail)
	for _, r := range f.Related {
		indented(b, r.String()+": "+r.Note)
		p.excerpt(b, r.Location, styleGutter)
	}
	if len(f.Clusters) > 0 {
		indented(b, "Clusters: "+Abbreviate(f.Clusters, maxClustersShown))
	}
	indented(b, "Resolution: "+f.Resolution)
	b.WriteByte('\n')
}

func (p Printer) excerpt(b *strings.Builder, at Location, style string) {
	if p.SourceLine == nil {
		return
	}
	text, ok := p.SourceLine(at.File, at.Line)
	if !ok {
		return
	}
	line := []rune(Printable(text))
	caret := min(max(at.Column-1, 0), len(line))
	if len(line) > excerptWidth {
		start := max(caret-excerptWidth/2, 0)
		line, caret = line[start:min(start+excerptWidth, len(line))], caret-start
	}
	number := strconv.Itoa(at.Line)
	fmt.Fprintf(b, "  %s %s\n", p.paint(styleGutter, number+" |"), string(line))
	fmt.Fprintf(b, "  %s %s%s\n", p.paint(styleGutter, strings.Repeat(" ", len(number))+" |"),
		strings.Repeat(" ", caret), p.paint(style, "^"))
}

func (p Printer) paint(style, text string) string {
	if !p.Color {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func indented(b *strings.Builder, text string) {
	for line := range strings.Lines(text) {
		line = Printable(strings.TrimSuffix(line, "\n"))
		// GitHub's runner obeys a line of a log that starts this way, however it is indented.
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = "> " + line
		}
		b.WriteString("  " + line + "\n")
	}
}

// Printable replaces control characters, one for one, so that a user's text
// cannot steer the terminal or move a caret.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Inert puts a backslash in whatever GitHub's runner would obey in a log: "::" at
// the start of a line, however it is indented, and the older "##[" anywhere.
func Inert(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", `\::`, 1)
		}
		b.WriteString(strings.ReplaceAll(line, "##[", `##\[`))
	}
	return b.String()
}
