package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/commands/policyeval"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/tree"
)

type evalFlags struct {
	policies  []string
	old       string
	operation *choice
	input     policyeval.Input
	cluster   *schemaFlags
}

func newPolicyEvalCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval --policy PATH... [FILE]",
		Short: "Admit objects as a cluster with these policies would",
		Long: `Give the verdict on each object in FILE that a cluster would give if it held everything
under --policy: admission policies, those of Gatekeeper and Kyverno, params, Namespaces,
CRDs and RBAC. Rego there has its say too. FILE may be a folder, or - for standard input.

The exit code is 1 if any object is denied or invalid.`,
		Example: `  precast policy eval --policy guardrails deployment.yaml
  precast policy eval --policy guardrails --old before.yaml after.yaml
  precast policy eval --policy guardrails --operation DELETE --old before.yaml --user dev --group team-a`,
	}
	f, flags := &evalFlags{cluster: addSchemaFlags(cmd)}, cmd.Flags()
	flags.StringArrayVarP(&f.policies, "policy", "p", nil,
		"a file or folder, at `PATH`, of Rego and of what the cluster holds; may be repeated")
	addCombineFlag(cmd, &f.cluster.PolicyPaths)
	flags.StringVar(&f.old, "old", "", "the `FILE` of the objects as they are stored; implies UPDATE")
	f.operation = addChoice(cmd, "operation", "", "the operation (default CREATE, or UPDATE with --old)",
		string(admission.Create), string(admission.Update), string(admission.Delete), string(admission.Connect))
	flags.StringVar(&f.input.Template.Subresource, "subresource", "",
		"send the objects to the subresource `NAME`, such as status")
	flags.StringVar(&f.input.Template.User.Name, "user", admission.DefaultUser,
		"the `NAME` of the user who makes the requests")
	flags.StringArrayVar(&f.input.Template.User.Groups, "group", nil,
		"the `NAME` of a group that the user is in; may be repeated")
	flags.StringVar(&f.cluster.Cluster.Kubernetes, "kubernetes", generators.DefaultKubernetes,
		"the cluster's `VERSION`")
	format := addFormat(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.check(args); err != nil {
			return err
		}
		findings, err := f.read(env, args)
		if err != nil {
			return err
		}
		options, err := f.cluster.options(cmd.Context(), env)
		if err != nil {
			return err
		}
		report := &policyeval.Report{Results: []policyeval.Result{}}
		if !findings.HasErrors() {
			if report, err = policyeval.Evaluate(cmd.Context(), options, f.input); err != nil {
				return err
			}
		}
		for _, o := range slices.Concat(f.input.Objects, f.input.Old, f.input.Existing) {
			env.printer().Masker().Learn(o.Content)
		}
		for i, result := range report.Results {
			report.Results[i].Changes = env.printer().MaskedFields(result.Changes)
		}
		err = env.reportWithResults(format.value, append(findings, report.Findings...),
			map[string]any{"results": report.Results},
			func() error { return report.WriteText(env.prose()) })
		if err == nil && (report.Refused() || env.strict && report.Warned()) {
			return errFailed
		}
		return err
	}
	return cmd
}

func (f *evalFlags) check(args []string) error {
	operation := admission.Operation(f.operation.value)
	f.input.Template.Operation = operation
	switch {
	case len(f.policies) == 0:
		return errors.New("name the files or folders of the policies with --policy")
	case operation == admission.Delete && f.old == "":
		return errors.New("a DELETE takes only --old FILE")
	case operation != admission.Delete && len(args) == 0:
		return errors.New("name the FILE of objects to admit, or - for standard input; to delete those in --old, " +
			"add --operation DELETE")
	case operation == admission.Update && f.old == "":
		return errors.New("an UPDATE needs --old FILE")
	case operation == admission.Create && f.old != "":
		return errors.New("a CREATE takes no --old")
	case f.old == "-" && slices.Contains(args, "-"):
		return errors.New("only one of FILE and --old can be standard input")
	}
	if err := admission.CheckKubernetes(f.cluster.Cluster.Kubernetes); err != nil {
		return fmt.Errorf("--kubernetes: %w", err)
	}
	return nil
}

func (f *evalFlags) read(env *environment, args []string) (findings finding.List, err error) {
	in := &f.input
	in.ExistingAt = finding.StartOf(f.policies[0])
	// Arguments before FILE are more policy paths, as a shell's glob leaves them.
	file := ""
	if in.Template.Operation != admission.Delete {
		file, args = args[len(args)-1], args[:len(args)-1]
	}
	disk, err := tree.Disk(env.dir)
	if err != nil {
		return nil, err
	}
	named, err := f.takeRego(disk, f.policies)
	if err != nil {
		return nil, err
	}
	if args, err = f.takeRego(disk, args); err != nil {
		return nil, err
	}
	if in.Existing, findings, err = manifest.Load(disk, named...); err != nil {
		return nil, err
	}
	trailing, mistakes, err := manifest.Load(disk, args...)
	if err != nil {
		return nil, err
	}
	in.Existing = append(in.Existing, trailing...)
	in.Trailing = trailing
	findings = append(findings, mistakes...)
	if f.old != "" {
		if in.Old, err = env.readObjects(disk, f.old, &findings); err != nil {
			return nil, err
		}
	}
	if in.Template.Operation != admission.Delete {
		in.Objects, err = env.readObjects(disk, file, &findings)
	}
	return findings, err
}

// takeRego gives the cluster the Rego at some paths, and returns the other files there that are not data.
func (f *evalFlags) takeRego(disk *tree.Tree, names []string) (others []string, err error) {
	data, err := manifest.PolicyPaths{Data: f.cluster.Data}.Find(disk)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		files, err := manifest.Find(disk, name, ".rego")
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if manifest.IsRego(file) {
				f.cluster.Policies = append(f.cluster.Policies, file)
			} else if !data.IsData(disk.Rel(file)) {
				others = append(others, file)
			}
		}
	}
	return others, nil
}

// readObjects reads a file, a folder or standard input that must hold some object.
func (e *environment) readObjects(disk *tree.Tree, name string, findings *finding.List) ([]*object.Object, error) {
	var objects []*object.Object
	var mistakes finding.List
	if name != "-" && disk.IsDir(name) {
		var err error
		if objects, mistakes, err = manifest.Load(disk, name); err != nil {
			return nil, err
		}
	} else {
		file, err := e.readFile(name)
		if err != nil {
			return nil, err
		}
		objects, mistakes = manifest.Parse(file.Name, file.Data)
		name = file.Name
	}
	if len(objects) == 0 && !mistakes.HasErrors() {
		mistakes = append(mistakes, finding.NewError("input/empty", finding.StartOf(name),
			"there is no object here to admit", "Name a file that holds Kubernetes objects."))
	}
	*findings = append(*findings, mistakes...)
	return objects, nil
}
