package release

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/agent"
	"github.com/precast-run/precast/internal/agent/fleet"
	"github.com/precast-run/precast/internal/agent/maas"
	"github.com/precast-run/precast/internal/cli"
)

const fixture = "testdata/0.1.0"

var record = flag.String("record", "", "run the released programs in this `folder`, and rewrite "+fixture+"/recorded")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"precast": func() { os.Exit(cli.Main()) },
		"precast-agent": func() {
			os.Exit(agent.Main(context.Background(), os.Args[1:], os.Stderr, &fleet.Feature{}, &maas.Feature{}))
		},
	})
}

// assertRecorded checks that each line recorded for the release is among today's, which may be more.
func assertRecorded(t *testing.T, name string, today []string) {
	t.Helper()
	file := filepath.Join(fixture, "recorded", name+".txt")
	if *record != "" {
		lines := slices.Compact(slices.Sorted(slices.Values(today)))
		require.NoError(t, os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	}
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	for line := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n") {
		assert.True(t, slices.Contains(today, line), "0.1.0 had this, and today's program does not: %s", line)
	}
}

// checkout is a Git repository that holds a copy of a released project.
type checkout struct {
	t    *testing.T
	home string
	dir  string
}

func checkOut(t *testing.T, project string) *checkout {
	t.Helper()
	home := t.TempDir()
	c := &checkout{t: t, home: home, dir: filepath.Join(home, project)}
	require.NoError(t, os.CopyFS(filepath.Join(home, "images"), os.DirFS(filepath.Join(fixture, "images"))))
	require.NoError(t, os.CopyFS(c.dir, os.DirFS(filepath.Join(fixture, "projects", project))))
	generated, err := zip.OpenReader(filepath.Join(fixture, "projects", project+".zip"))
	require.NoError(t, err)
	require.NoError(t, errors.Join(os.CopyFS(c.dir, generated), generated.Close()))
	c.mustRun("git init --quiet")
	c.mustRun("git add --all")
	c.mustRun("git -c user.name=test -c user.email=test@example.com commit --quiet --message Released")
	return c
}

type outcome struct {
	exitCode       int
	stdout, stderr string
}

// run runs a command line whose words hold no spaces.
func (c *checkout) run(line, stdin string) outcome {
	c.t.Helper()
	words := strings.Fields(line)
	if *record != "" && strings.HasPrefix(words[0], "precast") {
		words[0] = filepath.Join(*record, words[0])
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(c.t.Context(), words[0], words[1:]...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "GIT_CONFIG_NOSYSTEM=1"}
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(c.t, err, new(*exec.ExitError))
	}
	return outcome{exitCode: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
}

func (c *checkout) mustRun(line string) outcome {
	c.t.Helper()
	result := c.run(line, "")
	require.Zero(c.t, result.exitCode, "%s\n%s%s", line, result.stdout, result.stderr)
	return result
}

func (c *checkout) read(name string) string {
	c.t.Helper()
	content, err := os.ReadFile(filepath.Join(c.dir, name))
	require.NoError(c.t, err)
	return string(content)
}

func (c *checkout) write(name, content string) {
	c.t.Helper()
	require.NoError(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o644))
}

// edit replaces the first occurrence of a text in a file.
type edit struct{ file, from, to string }

func (c *checkout) edit(e edit) {
	c.t.Helper()
	content := c.read(e.file)
	require.Contains(c.t, content, e.from)
	c.write(e.file, strings.Replace(content, e.from, e.to, 1))
}
