package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/diff"
	"github.com/precast-run/precast/internal/engine"
	"github.com/precast-run/precast/internal/report"
)

type diffFlags struct {
	*runFlags
	format, failOn *choice
	expectOnly     string
}

func newDiffCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [-f PATH...] [-k DIR...] [--follow PATH...]",
		Short: "Show what changes, object by object, across the fleet",
		Long: `Render the project in memory, and compare it with its previous state at the base.
A change that many clusters share is shown once. Changes that restart pods or are
destructive are marked, secret values are masked, and the waivers in force are listed.

With -f, -k or --follow there is no project: the paths are built at the base too.

Differences alone do not fail the command, and policies are left to "precast check".`,
		Example: `  precast diff
  precast diff -k overlays/prod --base origin/main...
  precast diff --follow clusters/prod --base origin/main...
  precast diff --base origin/main... -o markdown
  precast diff --base origin/main... --fail-on destructive --expect-only env=staging`,
	}
	flags := addDiffFlags(cmd, env, report.FormatMarkdown)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return flags.run(cmd, env, args) }
	return cmd
}

// addDiffFlags takes the formats that the command has beside text and JSON.
func addDiffFlags(cmd *cobra.Command, env *environment, formats ...string) *diffFlags {
	flags := &diffFlags{runFlags: addRunFlags(cmd, env), format: addFormat(cmd, formats...)}
	flags.failOn = addChoice(cmd, "fail-on", "", "exit 1 if there is a change of this sort; repeat it for both",
		diff.MarkDestructive, diff.MarkExposed)
	cmd.Flags().StringVar(&flags.expectOnly, "expect-only", "",
		"exit 1 if a cluster outside `SELECTOR` changes; it is a label selector, or names with commas between them")
	cmd.Flags().StringVar(&flags.App, "app", "", "only the changes to the objects of the app `NAME`")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		flags.IsGate = flags.failOn.value != "" || flags.expectOnly != ""
		return refuseEmpty(cmd, "expect-only", "app")
	}
	return flags
}

func (f *diffFlags) run(cmd *cobra.Command, env *environment, args []string) error {
	difference, err := runEngine(cmd, env, args, f.runFlags, engine.Diff)
	if err != nil {
		return err
	}
	objections, err := f.objections(difference)
	if err != nil {
		return err
	}
	err = f.print(env, difference)
	for _, objection := range objections {
		env.progress("%s", objection)
	}
	if err == nil && len(objections) > 0 {
		return errFailed
	}
	return err
}

// objections says why the flags make the command fail.
func (f *diffFlags) objections(d *engine.Difference) (objections []string, err error) {
	if d.Report == nil {
		return nil, nil
	}
	for _, mark := range f.failOn.given {
		if n := d.Report.Count(mark); n > 0 {
			objections = append(objections,
				fmt.Sprintf("Failed: --fail-on %s found %s.", mark, finding.Plural(n, mark+" change")))
		}
	}
	if f.IsGate && len(d.Uncompared) > 0 {
		objections = append(objections, fmt.Sprintf("Failed: %s could not be wholly compared, "+
			"so a change may be hidden.", finding.Abbreviate(d.Uncompared, 20)))
	}
	if f.expectOnly == "" {
		return objections, nil
	}
	others, err := d.Unexpected(f.expectOnly)
	if err != nil {
		return nil, fmt.Errorf("--expect-only %w", err)
	}
	if len(others) > 0 {
		objections = append(objections, fmt.Sprintf("Failed: --expect-only %s, but the change also reaches %s.",
			f.expectOnly, finding.Abbreviate(others, 20)))
	}
	return objections, nil
}

func (f *diffFlags) print(env *environment, d *engine.Difference) error {
	if f.format.value == formatJSON {
		return env.report(formatJSON, d.Findings, env.printer().DiffFields(d.Report))
	}
	verdict := env.report("", d.Findings, nil)
	if err := env.printer().Diff(env.stdout, f.format.value, d.Report); err != nil {
		return err
	}
	return verdict
}
