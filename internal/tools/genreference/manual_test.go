package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const checkout = "../../.."

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`[^\\]\]\(([^):]+)\)`)
	anyHeading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func pagesAt(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range patterns {
		names, err := filepath.Glob(filepath.Join(checkout, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, names)
		for _, name := range names {
			content, err := os.ReadFile(name)
			require.NoError(t, err)
			pages[name] = string(content)
		}
	}
	return pages
}

func TestGuidesAreShortAndStartWithAnExample(t *testing.T) {
	for name, page := range pagesAt(t, "README.md", "docs/*.md") {
		assert.Less(t, len(strings.Fields(page)), 1000, name)
		opening, _, _ := strings.Cut(page, "```")
		assert.Less(t, len(strings.Fields(opening)), 120, "%s has too much before its first example", name)
	}
}

func TestLinksOfTheManualLeadSomewhere(t *testing.T) {
	pages := pagesAt(t, "*.md", "docs/*.md", "docs/reference/*.md")
	for name, page := range pages {
		prose := inlineCode.ReplaceAllString(fencedBlock.ReplaceAllString(page, ""), "code")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			file, section, _ := strings.Cut(match[1], "#")
			target := filepath.Join(filepath.Dir(name), file)
			if file == "" {
				target = name
			}
			_, err := os.Stat(target)
			require.NoError(t, err, name)
			if section != "" {
				assert.Contains(t, sectionsOf(pages[target]), section, "%s links to %s", name, match[1])
			}
		}
	}
}

// sectionsOf returns the anchors that GitHub gives a page's headings.
func sectionsOf(page string) (anchors []string) {
	for _, match := range anyHeading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors,
			strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}
