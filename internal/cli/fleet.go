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
	pipeline.Options
}

func addFleetFlags(cmd *cobra.Command, env *environment) *fleetFlags {
	f := &fleetFlags{}
	cmd.Flags().StringSliceVar(&f.Clusters, "cluster", nil, "only the cluster `NAME`; may be repeated")
	cmd.Flags().StringVar(&f.Base, "base", "", "check changes against the golden files at the Git `REF` (default HEAD, or else those on disk)")
	cmd.Flags().Var(&f.Shard, "shard", "only part I of the fleet, split N ways, to spread it over CI jobs")
	_ = cmd.RegisterFlagCompletionFunc("cluster", env.completeClusters)
	return f
}

func (f *fleetFlags) run(cmd *cobra.Command, env *environment) (*pipeline.Result, error) {
	// An empty variable in a CI script would otherwise compare a pull request with itself.
	if cmd.Flags().Changed("base") && f.Base == "" {
		return nil, errors.New("--base is empty: name a branch, tag or commit")
	}
	if cmd.Flags().Changed("cluster") && len(f.Clusters) == 0 {
		return nil, errors.New("--cluster is empty: name a cluster")
	}
	defer collectLessOften()()
	bar := newProgressBar(env.stderr)
	defer bar.clear()
	f.Dir, f.Progress = env.dir, bar.update
	return pipeline.Run(cmd.Context(), f.Options)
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
