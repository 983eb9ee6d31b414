package llsd

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/yamlout"
	"github.com/precast-run/precast/internal/systems/provider"
	"github.com/precast-run/precast/internal/systems/serverconfig"
)

const (
	mergedVolume   = "merged-config"
	ruleBaseConfig = "llsd/base-config"
	ruleOverride   = "llsd/provider-override"
)

// wiredModel is a model that another input adds to the server.
type wiredModel struct {
	generators.Model
	wiring *generators.Wiring
}

func (b *builder) wiredModels() []wiredModel {
	var models []wiredModel
	for i, wiring := range b.ctx.Wirings {
		for _, model := range wiring.Models {
			models = append(models, wiredModel{model, &b.ctx.Wirings[i]})
		}
	}
	return models
}

// mountMergedConfig gives the server its base config with the models and external providers added.
func (b *builder) mountMergedConfig(p *pod, externals []external, models []wiredModel) {
	distribution := provider.Distribution{Image: p.server.Image}
	if p.server.Image != "" && (len(externals) > 0 || b.server.UserConfig.ConfigMapName == "") {
		entry, _ := b.locked(generators.ImageNeed{Image: p.server.Image, Role: generators.DistributionImage, Path: p.imagePath})
		distribution.Content = entry.Distribution
	}
	var plan *provider.Plan
	if len(externals) > 0 {
		plan = b.planInstall(externals, distribution)
	}
	b.checkConfigIsRead()
	base := b.baseConfig(p, distribution)
	if base == nil || plan == nil && len(externals) > 0 {
		return
	}
	merged := b.merge(base, externals, plan, models)
	if merged == nil {
		return
	}
	data, binary := map[string]string{}, maps.Clone(base.others.BinaryData)
	maps.Copy(data, base.others.Data)
	delete(binary, base.key)
	data[base.key] = merged.text
	configMap := b.addConfigMap(mergedVolume, data, binary, base.input)
	p.configFile, p.servesTLS = configDir+base.key, b.inspectConfig(base.Text).servesTLS
	p.restartOn(mergedVolume, configMap.hash())
	p.addVolume(configMapVolume(mergedVolume, configMap.Name), base.input)
	if plan == nil {
		b.addMount(p, corev1.VolumeMount{Name: mergedVolume, MountPath: configDir, ReadOnly: true}, base.input)
		return
	}
	p.install = &install{externals: externals, plan: plan, distribution: &distribution.Content[0]}
	b.mountProviders(p, base.key, merged.apis)
}

// checkConfigIsRead finds a variable or command of the user's that would start the server on another file.
func (b *builder) checkConfigIsRead() {
	const resolution = "Remove it, or point it at " + configDir + "config.yaml. To change the base config, set userConfig."
	for i, variable := range b.server.ContainerSpec.Env {
		if slices.Contains(configVariables, variable.Name) && !strings.HasPrefix(variable.Value, configDir) {
			b.Error(ruleBaseConfig, item(envPath, i),
				fmt.Sprintf("%s would start the server on another config than the one that has the added providers", variable.Name), resolution)
		}
	}
	line := b.ownCommandLine()
	namesVariable := slices.ContainsFunc(configVariables, func(name string) bool { return strings.Contains(line, name) })
	if len(b.server.ContainerSpec.Command) > 0 && !namesVariable && !strings.Contains(line, configDir) {
		b.Warn(ruleBaseConfig, containerPath+".command",
			"the command does not name the merged config, so the server may start without the added providers", resolution)
	}
}

// mergeRequest is all that a merge depends on.
type mergeRequest struct {
	Name, Text string
	Models     []serverconfig.Model
	Providers  []serverconfig.Provider
}

type mergeResult struct {
	text string
	apis []string
	// affected has an item for each model, and then for each provider.
	affected [][]serverconfig.Affected
	err      error
}

// mergeKey is a mergeRequest that can be compared.
type mergeKey struct{ name, text, additions string }

func (r mergeRequest) result(ctx *generators.Context) *mergeResult {
	additions, err := json.Marshal([]any{r.Models, r.Providers})
	if err != nil {
		return &mergeResult{err: err}
	}
	return generators.Cached(ctx, mergeKey{r.Name, r.Text, string(additions)}, func() *mergeResult {
		result := &mergeResult{}
		result.err = r.apply(result)
		return result
	})
}

func (r mergeRequest) apply(result *mergeResult) error {
	config, err := serverconfig.Parse(r.Name, r.Text)
	if err != nil {
		return err
	}
	if result.affected, err = config.AddModels(r.Models); err != nil {
		return err
	}
	for _, p := range r.Providers {
		affected, err := config.AddProvider(p)
		if err != nil {
			return err
		}
		result.affected = append(result.affected, affected)
	}
	result.apis = config.APIs()
	result.text, err = config.Text()
	return err
}

// merge returns nil if it has reported an error.
func (b *builder) merge(base *baseConfig, externals []external, plan *provider.Plan, models []wiredModel) *mergeResult {
	request := mergeRequest{Name: base.Path, Text: base.Text}
	for _, m := range models {
		request.Models = append(request.Models, serverconfig.Model(m.Model))
	}
	for i, e := range externals {
		spec := plan.Specs[i]
		request.Providers = append(request.Providers,
			serverconfig.Provider{API: spec.API, ID: e.ProviderID, Type: spec.Type, Module: spec.Module, Config: e.Config})
		b.checkVariables(b.inspectConfig(string(yamlout.Marshal(e.Config))), nil, e.path+".config")
	}
	result := request.result(b.ctx)
	if result.err != nil {
		problem := base.problem
		problem.Message += " cannot be merged into: " + result.err.Error()
		if at, located := errors.AsType[*generators.Problem](result.err); located && problem.In != nil {
			problem.Line = at.Line
		}
		b.Problems = append(b.Problems, problem)
		return nil
	}
	for i, m := range models {
		for _, old := range result.affected[i] {
			message, resolution := effectOf(old, m.ProviderID, "inference", "remote::vllm", base.problem.Message)
			b.Problems = append(b.Problems, generators.Problem{
				Rule: ruleOverride, Warning: true, In: &m.wiring.From, Path: m.wiring.Path, Message: message, Resolution: resolution,
			})
		}
	}
	for i, e := range externals {
		for _, old := range result.affected[len(models)+i] {
			message, resolution := effectOf(old, e.ProviderID, plan.Specs[i].API, plan.Specs[i].Type, base.problem.Message)
			b.Warn(ruleOverride, e.path+".providerId", message+"\nProvider: "+e.use().String(), resolution)
		}
	}
	return result
}

func effectOf(old serverconfig.Affected, id, api, newType, config string) (message, resolution string) {
	switch old.Effect {
	case serverconfig.MayCollide:
		return fmt.Sprintf("%s has a provider of %s with the id %s, which may turn out to be %q", config, api, old.ID, id),
			"Make sure that the variable has another value."
	case serverconfig.Retyped:
		return fmt.Sprintf("the provider %s in %s also has the type %s, so the server will run the external provider's code for it", old.ID, config, newType),
			"If that is not meant, rebuild the external provider with a providerType of its own."
	}
	return fmt.Sprintf("the provider id %q is also in %s, under %s as %s; using the external provider, %s in place of %s", id, config, api, old.ID, newType, old.Type),
		"If that is not meant, choose another id."
}
