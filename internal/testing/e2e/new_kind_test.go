package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The program is built with the three files that docs/adding-a-kind.md shows, and no other change.
func TestTheManualsNewKindNeedsOneRegistration(t *testing.T) {
	root, err := filepath.Abs("../../..")
	require.NoError(t, err)
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		return string(content)
	}
	const list = "internal/build/kinds/kinds.go"
	files := map[string]string{
		list: strings.Replace(read(list), "\tmanagedControlPlane,\n", "\tmanagedControlPlane,\n\tquotaKind,\n", 1),
	}
	for _, match := range regexp.MustCompile("(?ms)^`(\\S+/quota\\.\\w+)`.*?^```\\w+\n(.*?)^```").
		FindAllStringSubmatch(read("docs/adding-a-kind.md"), -1) {
		files[match[1]] = match[2]
	}
	require.Len(t, files, 4)

	dir := t.TempDir()
	replacements := map[string]string{}
	for name, content := range files {
		file := filepath.Join(dir, strings.ReplaceAll(name, "/", "_"))
		require.NoError(t, os.WriteFile(file, []byte(content), 0o644))
		replacements[filepath.Join(root, name)] = file
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replacements})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o644))
	run := func(dir string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	precast := filepath.Join(dir, "precast")
	run(root, "go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", precast, "./cmd/precast")

	project := t.TempDir()
	run(project, precast, "init", "--kind", "Quota")
	run(project, precast, "render", "--strict")
	assert.Contains(t, run(project, precast, "render", "-f", "apps/quota/quota.yaml"), "kind: ResourceQuota")
	assert.Contains(t, run(project, precast, "explain", "Quota.spec.pods"), "The most pods that may run.")
	assert.Contains(t, run(project, precast, "explain", "quota/no-pods"), "The quota allows no pod.")
}
