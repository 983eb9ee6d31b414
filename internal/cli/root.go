// Package cli is precast's command line. Commands parse flags and print;
// the work is done elsewhere.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/precast-run/precast/internal/core/git"
	"github.com/precast-run/precast/internal/core/version"
	"github.com/precast-run/precast/internal/core/worker"
)

// Exit codes.
const (
	exitOK = 0
	// exitFailed is for a mistake in the input, a policy's denial or drift.
	exitFailed = 1
	// exitUsage is for a mistake on the command line or a fault of the environment.
	exitUsage = 2
)

// errFailed makes the exit code 1, once the command has said why. Any other error makes it 2.
var errFailed = errors.New("failed")

// Main runs the process's command line and returns its exit code.
func Main() int {
	if worker.Serve(os.Args[1:]) {
		return exitOK
	}
	defer worker.Stop()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	git.ForgetHookEnvironment()
	return run(ctx, &environment{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv}, os.Args[1:])
}

func run(ctx context.Context, env *environment, args []string) int {
	root := newRootCommand(env)
	root.SetArgs(args)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitOK
	case errors.Is(err, errFailed):
		return exitFailed
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		env.progress("precast: %s", strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted"))
		return exitUsage
	default:
		env.progress("precast: %v", err)
		return exitUsage
	}
}

func newRootCommand(env *environment) *cobra.Command {
	root := &cobra.Command{
		Use:   "precast",
		Short: "Render and check a GitOps repository at build time",
		Long: `precast turns a repository's inputs into plain Kustomize overlays, and tells you
in the pull request what would otherwise fail in the cluster.

Exit code 0 means fine, perhaps with warnings; 1 means a mistake in the input, a
policy's denial or drift; 2 means a mistake in usage or a fault of the environment.`,
		Example: `  precast init fleet
  precast -C fleet render
  precast -C fleet check`,
		Version:       version.Number,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(env.stdin)
	root.SetOut(env.stdout)
	root.SetErr(env.stderr)
	root.SetVersionTemplate("precast {{.Version}}\n")
	root.SetFlagErrorFunc(withHelpHint)
	root.PersistentFlags().StringVarP(&env.dir, "directory", "C", ".",
		"run as if started in `DIR`, the project's folder")
	root.PersistentFlags().BoolVar(&env.strict, "strict", false, "treat warnings as errors")
	_ = root.MarkPersistentFlagDirname("directory")
	addSection(root, "Rendering a fleet:",
		newInitCommand(env), newRenderCommand(env), newCheckCommand(env), newDiffCommand(env), newReviewCommand(env),
		newLockCommand(env), newMigrateCommand(env))
	addSection(root, "Testing and explaining:",
		newPolicyCommand(env), newArchCommand(env), newProviderCommand(env), newExplainCommand(env),
		newSchemaCommand(env), newGraphCommand(env))
	addSection(root, "Asking a live cluster:",
		newStatusCommand(env), newDiscoverCommand(env), newBootstrapSecretCommand(env))
	root.AddCommand(newFnCommand(env), newVersionCommand(env))
	checkHelpTopics(root)
	return root
}

// addSection adds commands under a heading of the help.
func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
