package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/commands/explain"
)

func TestPages(t *testing.T) {
	root, group := &cobra.Command{Use: "precast"}, &cobra.Command{Use: "policy"}
	run := func(*cobra.Command, []string) {}
	leaf := &cobra.Command{Use: "test [PATH]", Short: "Run a|b in <dir>", Example: "  precast policy test", Run: run}
	leaf.Flags().Bool("verbose", false, "say more")
	group.AddCommand(leaf, &cobra.Command{Use: "secret", Hidden: true, Run: run})
	root.AddCommand(group)

	pages, err := Pages(root,
		map[string]string{"rules.md": "# Limits\n\nText.\n\n## Time\n\n### Not this\n\n## Memory\n"})
	require.NoError(t, err)
	assert.Contains(t, pages["README.md"], "| [Limits](rules.md) | Time; Memory |\n")
	assert.Contains(t, pages["commands.md"],
		"| [`precast policy test`](#precast-policy-test) | Run a\\|b in \\<dir\\> |\n")
	assert.Contains(t, pages["commands.md"], "--verbose")
	assert.NotContains(t, pages["commands.md"], "secret")
	assert.Contains(t, pages["llamastackdistribution.md"], "| `replicas` | `integer` | `1` | How many pods")
	for _, rule := range explain.AllRules() {
		assert.Contains(t, pages["rules.md"], code(rule.Name))
	}

	for name, content := range pages {
		anchors := map[string]bool{}
		for line := range strings.Lines(content) {
			if heading, ok := strings.CutPrefix(strings.TrimSpace(line), "## "); ok {
				anchors[anchor(heading)] = true
			}
		}
		for _, link := range regexp.MustCompile(`[^\\]\]\(([^)]+)\)`).FindAllStringSubmatch(content, -1) {
			assert.True(t, anchors[link[1]] || pages[link[1]] != "", "%s links to %s", name, link[1])
		}
	}
}
