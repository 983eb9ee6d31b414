package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-run/precast/internal/pipeline"
	"github.com/precast-run/precast/internal/project"
)

// fleetFlags pick the clusters and the previous state of a project's render.
type fleetFlags struct {
	clusters []string
	base     string
}

func addFleetFlags(cmd *cobra.Command, env *environment) *fleetFlags {
	f := &fleetFlags{}
	cmd.Flags().StringSliceVar(&f.clusters, "cluster", nil, "only the cluster `NAME`; may be repeated")
	cmd.Flags().StringVar(&f.base, "base", "", "check changes against the golden files at the Git `REF` (default HEAD, or else those on disk)")
	_ = cmd.RegisterFlagCompletionFunc("cluster", env.completeClusters)
	return f
}

func (f *fleetFlags) run(cmd *cobra.Command, env *environment) (*pipeline.Result, error) {
	// An empty variable in a CI script would otherwise compare a pull request with itself.
	if cmd.Flags().Changed("base") && f.base == "" {
		return nil, errors.New("--base is empty: name a branch, tag or commit")
	}
	if cmd.Flags().Changed("cluster") && len(f.clusters) == 0 {
		return nil, errors.New("--cluster is empty: name a cluster")
	}
	return pipeline.Run(cmd.Context(), pipeline.Options{Dir: env.dir, Clusters: f.clusters, Base: f.base})
}

func (e *environment) completeClusters(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	if p, _, _ := project.Load(e.dir); p != nil {
		for _, cluster := range p.Clusters {
			if strings.HasPrefix(cluster.Name, prefix) {
				names = append(names, cluster.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
