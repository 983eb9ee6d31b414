package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/source"
	"github.com/precast-run/precast/internal/source/paths"
	"github.com/precast-run/precast/internal/source/project"
)

// pathFlags are -f and -k, with the flags that stand in for the project file when they are used.
type pathFlags struct {
	paths.Options
	distributions []string
	gates         map[string]string
	platform      *choice
	// restrictor is nil if the command has no -k.
	restrictor *choice
}

var (
	flagsNeedingPaths = []string{
		"namespace", "distribution", "agent-image", "platform", "lock", "policy", "kubernetes", "load-restrictor",
		"feature-gates", "schemas", "data", "combine",
	}
	flagsNeedingProject = []string{"cluster", "shard", "cache", "app"}
	flagsAgainstFollow  = []string{
		"filename", "kustomize", "namespace", "distribution", "agent-image", "load-restrictor",
	}

	minorVersion = regexp.MustCompile(`^v?1\.[0-9]{2}(\.[0-9]+)?$`)
)

func addFileFlags(cmd *cobra.Command) *pathFlags {
	f, flags := &pathFlags{}, cmd.Flags()
	flags.StringArrayVarP(&f.Files, "filename", "f", nil,
		"use the resources in `FILE` or a folder, with no project; - is standard input")
	flags.StringVarP(&f.Namespace, "namespace", "n", "", "with -f, put the resources in `NS`, whatever they say")
	flags.StringArrayVar(&f.distributions, "distribution", nil,
		"with -f, give a distribution its image, as `NAME=IMAGE`")
	flags.StringVar(&f.AgentImage, "agent-image", "", "with -f, the `IMAGE` of the in-cluster agent")
	flags.StringVar(&f.Lock, "lock", project.LockName, "with no project, the lock `FILE`")
	f.platform = addChoice(cmd, "platform", "", "with -f, the cluster's platform (default kubernetes)",
		string(generators.Kubernetes), string(generators.OpenShift))
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json", "cue")
	return f
}

// addKustomizations adds -k.
func (f *pathFlags) addKustomizations(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.Kustomizations, "kustomize", "k", nil,
		"use what the kustomization in `DIR` builds, as a cluster of its own, with no project")
	_ = cmd.MarkFlagDirname("kustomize")
	f.restrictor = addChoice(cmd, "load-restrictor", "",
		"with -k, whether a kustomization's files must be in or below its folder",
		types.LoadRestrictionsRootOnly.String(), types.LoadRestrictionsNone.String())
}

// addPathFlags adds all the flags, for the commands that check or compare.
func addPathFlags(cmd *cobra.Command) *pathFlags {
	f := addFileFlags(cmd)
	f.addKustomizations(cmd)
	cmd.Flags().StringArrayVarP(&f.Policies, "policy", "p", nil,
		"with no project, the clusters have the Rego, admission policies and CRDs at `PATH`")
	addDataFlag(cmd, &f.PolicyPaths)
	addCombineFlag(cmd, &f.PolicyPaths)
	cmd.Flags().StringArrayVar(&f.Schemas, "schemas", nil,
		"with no project, check custom kinds against the CRDs or JSON Schemas at `PATH`, which may be a URL")
	cmd.Flags().StringVar(&f.Cluster.Kubernetes, "kubernetes", generators.DefaultKubernetes,
		"with no project, the cluster's `VERSION`")
	cmd.Flags().StringToStringVar(&f.gates, "feature-gates", nil,
		"with no project, the gates that the cluster's API server sets, as `NAME=true,...`")
	return f
}

// source returns what -f and -k name, or nil for the project.
// Arguments are more of the same, as a shell's glob leaves them.
func (f *pathFlags) source(cmd *cobra.Command, env *environment, args []string) (source.Source, error) {
	switch {
	case len(f.Follow) > 0:
		if i := slices.IndexFunc(flagsAgainstFollow, cmd.Flags().Changed); i >= 0 {
			return nil, fmt.Errorf("--%s does not go with --follow, which builds what the delivery tool would",
				flagsAgainstFollow[i])
		}
		f.Follow = append(f.Follow, args...)
	case len(f.Files)+len(f.Kustomizations) == 0:
		return nil, checkProjectUsage(cmd, args)
	case len(f.Kustomizations) == 0:
		f.Files = append(f.Files, args...)
	case len(f.Files) == 0:
		f.Kustomizations = append(f.Kustomizations, args...)
	case len(args) > 0:
		return nil, fmt.Errorf("unexpected argument %q: with both -f and -k, give each path its flag", args[0])
	}
	if i := slices.IndexFunc(flagsNeedingProject, cmd.Flags().Changed); i >= 0 {
		return nil, fmt.Errorf("--%s needs a project, and does not go with %s", flagsNeedingProject[i], f.given())
	}
	err := f.parse()
	if err != nil {
		return nil, err
	}
	if f.Files, f.Streams, err = env.takeStreams(f.Files); err != nil {
		return nil, err
	}
	return paths.Open(cmd.Context(), env.dir, f.Options)
}

// given names the flags that stand in for a project. It is empty if there are none.
func (f *pathFlags) given() string {
	switch {
	case len(f.Follow) > 0:
		return "--follow"
	case len(f.Files)+len(f.Kustomizations) > 0:
		return "-f or -k"
	}
	return ""
}

func checkProjectUsage(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q: name files with -f, and a project's folder with -C", args[0])
	}
	if i := slices.IndexFunc(flagsNeedingPaths, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s only goes with -f: a project sets this in %s", flagsNeedingPaths[i], project.FileName)
	}
	return nil
}

// parse checks the flags' values, and completes the options from them.
func (f *pathFlags) parse() error {
	if f.Namespace != "" && len(validation.IsDNS1123Label(f.Namespace)) > 0 {
		return fmt.Errorf(
			"--namespace %q is not a valid namespace: use at most 63 lower-case letters, digits and hyphens",
			f.Namespace)
	}
	if version := f.Cluster.Kubernetes; version != "" && !minorVersion.MatchString(version) {
		return fmt.Errorf("--kubernetes %q is not a version such as 1.34", version)
	}
	f.Cluster.Platform = generators.Platform(f.platform.value)
	f.IsUnrestricted = f.restrictor != nil && f.restrictor.value == types.LoadRestrictionsNone.String()
	f.Cluster.FeatureGates = map[string]bool{}
	for name, value := range f.gates {
		if value != "true" && value != "false" {
			return fmt.Errorf("--feature-gates %s=%s is neither true nor false", name, value)
		}
		f.Cluster.FeatureGates[name] = value == "true"
	}
	f.Distributions = map[string]string{}
	for _, pair := range f.distributions {
		name, image, _ := strings.Cut(pair, "=")
		if name == "" || image == "" || strings.ContainsFunc(image, unicode.IsSpace) {
			return fmt.Errorf("--distribution %q is not of the form NAME=IMAGE", pair)
		}
		f.Distributions[name] = image
	}
	return nil
}
