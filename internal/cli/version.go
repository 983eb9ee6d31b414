package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/precast-run/precast/internal/core/version"
)

func newVersionCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print precast's version",
		Example: "  precast version",
		Args:    atMost(0),
	}
	format := addFormat(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if format.value == formatJSON {
			return env.printJSON(map[string]string{"version": version.Number})
		}
		_, err := fmt.Fprintln(env.stdout, "precast", version.Number)
		return err
	}
	return cmd
}
