package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func commands(root *cobra.Command) string {
	root.InitDefaultCompletionCmd()
	p := newPage("Commands")
	p.paragraph(text(root.Long))
	all := leaves(root)
	p.table("Command", "Does")
	for _, cmd := range all {
		p.row(fmt.Sprintf("[%s](%s)", code(cmd.CommandPath()), anchor(cmd.CommandPath())), text(cmd.Short))
	}
	p.paragraph("Every command takes these flags:")
	p.block("text", root.PersistentFlags().FlagUsages())
	for _, cmd := range all {
		p.heading(cmd.CommandPath())
		p.block("text", cmd.UseLine())
		p.help(cmd)
		if flags := cmd.NonInheritedFlags(); flags.HasAvailableFlags() {
			p.block("text", flags.FlagUsages())
		}
		if cmd.Example != "" {
			p.block("shell", strings.ReplaceAll(strings.TrimPrefix(cmd.Example, "  "), "\n  ", "\n"))
		}
	}
	return p.String()
}

// help keeps the layout of a paragraph that has indented lines.
func (p *page) help(cmd *cobra.Command) {
	if cmd.Long == "" {
		p.paragraph(text(cmd.Short) + ".")
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(cmd.Long), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			p.block("text", paragraph)
		} else {
			p.paragraph(text(paragraph))
		}
	}
}

// leaves returns the commands that do something. Cobra's own command for completion counts as one.
func leaves(parent *cobra.Command) []*cobra.Command {
	var found []*cobra.Command
	for _, cmd := range parent.Commands() {
		switch {
		case !cmd.IsAvailableCommand():
		case cmd.HasAvailableSubCommands() && cmd.Name() != "completion":
			found = append(found, leaves(cmd)...)
		default:
			found = append(found, cmd)
		}
	}
	return found
}
