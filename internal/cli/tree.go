package cli

import "github.com/spf13/cobra"

//go:generate go run ../tools/genreference ../../docs/reference

// Commands returns the tree of commands, to be described and not to be run.
func Commands() *cobra.Command {
	return newRootCommand(&environment{})
}
