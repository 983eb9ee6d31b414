package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestManual runs the pages' fenced blocks, in order:
//
//	sh           runs in bash; a line that ends in "# exits 1" must do so
//	text output  is found, line by line, in what the last sh block printed; "..." skips
//	diff PATH    is applied to that file
func TestManual(t *testing.T) {
	for _, page := range []string{
		"README.md", "docs/tutorial.md", "docs/existing-repositories.md", "docs/operations.md", "docs/editors.md",
		"docs/krm-function.md", "docs/policies.md", "docs/policy-testing.md",
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			if page == "README.md" {
				s.copyCheckout()
			}
			content, err := os.ReadFile(filepath.Join(checkout(t), page))
			require.NoError(t, err)
			ran, printed := 0, ""
			for _, block := range fencedBlock.FindAllStringSubmatch(string(content), -1) {
				switch language, argument, _ := strings.Cut(block[1], " "); {
				case language == "sh":
					ran, printed = ran+1, s.mustRun(standIns+
						expectedFailure.ReplaceAllString(block[2], `status=0; $1 || status=$$?; test "$$status" = $2`))
				case language == "text" && argument == "output":
					requireLines(t, printed, block[2])
				case language == "diff" && argument != "":
					s.edit(argument, block[2])
				}
			}
			require.Positive(t, ran)
		})
	}
}

var (
	fencedBlock     = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")
	expectedFailure = regexp.MustCompile(`(?m)^(.*?) +# exits (\d)$`)
)

// standIns replace the commands that would build or test this very code, with a check that what
// they name exists. `make installable` does the real install. kubectl would look for a cluster.
const standIns = `
make() { for word; do [[ $word == *=* ]] || cat Makefile mk/*.mk | grep "^$word:" >/dev/null; done; }
go() { for word; do [[ $word != ./* ]] || test -d "${word%...}"; done; }
kubectl() { test "$1" = kustomize; kustomize build "${@:2}"; }
`

func requireLines(t *testing.T, printed, want string) {
	t.Helper()
	rest := "\n" + printed
	for line := range strings.Lines(want) {
		if strings.TrimSpace(line) == "..." {
			continue
		}
		_, after, found := strings.Cut(rest, "\n"+line)
		require.True(t, found, "the page shows the line\n%sbut the commands printed\n%s", line, printed)
		rest = "\n" + after
	}
}

func checkout(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	return root
}

// shell is a user's terminal, which keeps its folder and its exported variables between scripts.
type shell struct {
	t *testing.T
	// home holds that state, and the folder that the user starts in.
	home string
}

func newShell(t *testing.T) *shell {
	t.Helper()
	s := &shell{t: t, home: t.TempDir()}
	s.mustRun(`
git config --global user.name test
git config --global user.email test@example.com
mkdir work
cd work`)
	return s
}

func (s *shell) run(script string) (string, error) {
	const prologue = `exec 2>&1
if [ -e "$HOME/state" ]; then . "$HOME/state"; cd "$PWD"; fi
trap 'export -p >"$HOME/state"' EXIT
`
	// TestMain has put precast on the path.
	cmd := exec.CommandContext(s.t.Context(), "bash", "-euo", "pipefail", "-c", prologue+script)
	cmd.Dir = s.home
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "CHECKOUT=" + checkout(s.t), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_CEILING_DIRECTORIES=" + s.home,
	}
	out, err := cmd.Output()
	return string(out), err
}

func (s *shell) mustRun(script string) string {
	s.t.Helper()
	out, err := s.run(script)
	require.NoError(s.t, err, "%s\nprinted\n%s", strings.TrimPrefix(script, standIns), out)
	return out
}

// copyCheckout fills the folder with a fresh clone's worth of files, less the hidden ones and the builds.
func (s *shell) copyCheckout() {
	s.mustRun(`
for entry in "$CHECKOUT"/*; do
  case ${entry##*/} in bin | dist) ;; *) cp -R "$entry" . ;; esac
done
git init --quiet --initial-branch main
git add --all
git commit --quiet --message Clone`)
}

// edit applies the lines of a diff that has no headers.
func (s *shell) edit(name, diff string) {
	s.t.Helper()
	before, after := "\n", "\n"
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	path := filepath.Join(strings.TrimSpace(s.mustRun("pwd")), name)
	content, err := os.ReadFile(path)
	require.NoError(s.t, err)
	require.Equal(s.t, 1, strings.Count(string(content), before), "the diff must fit one place of %s:%s", name, before)
	require.NoError(s.t, os.WriteFile(path, []byte(strings.Replace(string(content), before, after, 1)), 0o644))
}
