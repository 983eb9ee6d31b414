package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/precast-run/precast/internal/core/worker"
)

func TestMain(m *testing.M) {
	if worker.Serve(os.Args[1:]) {
		return
	}
	// Tests that render in this process must not fill the user's cache.
	if os.Getenv("PRECAST_CACHE") == "" && os.Setenv("PRECAST_CACHE", os.DevNull) != nil {
		os.Exit(2)
	}
	testscript.Main(m, map[string]func(){"precast": func() { os.Exit(Main()) }})
}

// TestScripts runs each file of testdata/script. UPDATE=1 rewrites the expected output that they compare with.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("UPDATE") != "",
		Setup:         isolateGit,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "replace": replace},
	})
}

// isolateGit keeps scripts from the machine's Git settings and cache, and from any repository above their folder.
func isolateGit(env *testscript.Env) error {
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("PRECAST_CACHE", filepath.Join(env.WorkDir, "..", filepath.Base(env.WorkDir)+"-cache"))
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env.Setenv("GIT_"+role+"_NAME", "test")
		env.Setenv("GIT_"+role+"_EMAIL", "test@example.com")
	}
	return nil
}

// exits runs a program and checks its exit code: exits 1 precast check.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// replace edits a file: replace FILE OLD NEW, with \n for a line break.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text, unescape := ts.ReadFile(args[0]), strings.NewReplacer(`\n`, "\n").Replace
	if !strings.Contains(text, unescape(args[1])) {
		ts.Fatalf("%s does not contain %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, unescape(args[1]), unescape(args[2]), 1)),
		0o644))
}
