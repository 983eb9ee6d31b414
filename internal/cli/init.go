package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/precast-run/precast/internal/scaffold"
)

func newInitCommand(env *environment) *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a small project that renders as it is",
		Long:  "Write a project with two clusters and one app into DIR, or else the current folder. No file is overwritten.",
		Example: `  precast init fleet
  precast -C fleet render`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := env.dir
			if len(args) > 0 {
				dir = env.path(args[0])
			}
			written, err := scaffold.Write(dir)
			if err != nil {
				return err
			}
			for _, name := range written {
				if _, err := fmt.Fprintln(env.stdout, name); err != nil {
					return err
				}
			}
			env.progress("Next, run `precast render` in %s.", dir)
			return nil
		},
	}
}
