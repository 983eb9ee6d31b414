package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/engine"
	"github.com/precast-run/precast/internal/source/paths"
)

func newPolicyCommand(env *environment) *cobra.Command {
	return newGroupCommand("policy", "Try and test policies with no cluster", newPolicyEvalCommand(env),
		newPolicyTestCommand(env))
}

func addDataFlag(cmd *cobra.Command, paths *manifest.PolicyPaths) {
	cmd.Flags().StringArrayVarP(&paths.Data, "data", "d", nil, "Rego reads the YAML and JSON at `PATH` under data")
}

func addCombineFlag(cmd *cobra.Command, paths *manifest.PolicyPaths) {
	cmd.Flags().BoolVar(&paths.IsCombined, "combine", false,
		"give the Rego under --policy all of a cluster's objects at once, as conftest does")
}

// schemaFlags describe the empty cluster that policies are tried on.
type schemaFlags struct {
	paths.Options
	sources *sourceFlags
}

func addSchemaFlags(cmd *cobra.Command) *schemaFlags {
	f := &schemaFlags{sources: addFetchFlags(cmd)}
	cmd.Flags().Lookup("fetch").Usage = "download the schemas that the cache lacks"
	cmd.Flags().StringArrayVar(&f.Schemas, "schemas", nil,
		"check custom kinds against the CRDs or JSON Schemas at `PATH`, which may be a URL")
	addDataFlag(cmd, &f.PolicyPaths)
	return f
}

func (f *schemaFlags) options(ctx context.Context, env *environment) (options engine.Options, err error) {
	if options.Follow, err = f.sources.options(); err != nil {
		return options, err
	}
	options.Source, err = paths.Open(ctx, env.dir, f.Options)
	return options, err
}

// reportWithResults prints findings and results: as one JSON document that has the fields, or else by calling text.
func (e *environment) reportWithResults(
	format string, findings finding.List, fields map[string]any, text func() error,
) error {
	failure := e.report(format, findings, e.printer().MaskedTexts(fields))
	if format != formatJSON {
		if err := text(); err != nil {
			return err
		}
	}
	return failure
}
