package llsd

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/systems/provider"
	"github.com/precast-run/precast/lock"
)

// baseConfig is the config that providers are added to.
type baseConfig struct {
	lock.Config
	// key is the file's name in the pod, and others holds the files beside it.
	key    string
	others corev1.ConfigMap
	// input is the field that chose the config.
	input string
	// problem says where a mistake in the config is reported. Its message names the config.
	problem generators.Problem
}

// baseConfig returns the user's config if there is one, else the image's. It returns nil after an error.
func (b *builder) baseConfig(p *pod, distribution provider.Distribution) *baseConfig {
	if b.server.UserConfig.ConfigMapName != "" {
		return b.userBaseConfig(p)
	}
	if len(distribution.Content) == 0 {
		return nil
	}
	const resolution = "Put a config in a ConfigMap among the inputs, and name it under userConfig."
	config := distribution.Content[0].Config
	for _, d := range distribution.Content {
		switch {
		case d.Config == nil:
			b.Error(ruleBaseConfig, p.imagePath, fmt.Sprintf("the image %s has no server config to add providers to\n"+
				"Cause: none is named by its command, RUN_CONFIG_PATH, DISTRO_NAME or labels, or is in /opt/app-root, /app or /etc/llama-stack",
				distribution.Image), resolution)
			return nil
		case d.Config.Text != config.Text:
			b.Error(ruleBaseConfig, p.imagePath, fmt.Sprintf("the image %s has different server configs on different platforms", distribution.Image), resolution)
			return nil
		}
	}
	return &baseConfig{Config: *config, key: b.chooseKey(nil), input: p.imagePath, problem: generators.Problem{
		Rule: ruleBaseConfig, Path: p.imagePath, Message: "the image's config " + config.Path, Resolution: resolution,
	}}
}

func (b *builder) userBaseConfig(p *pod) *baseConfig {
	wanted := b.server.UserConfig
	source := b.findConfigMap(wanted.ConfigMapNamespace, wanted.ConfigMapName)
	if source == nil && slices.Contains(b.ctx.Invalid, configMapRef(cmp.Or(wanted.ConfigMapNamespace, b.in.Namespace), wanted.ConfigMapName)) {
		return nil
	}
	if source == nil {
		b.Error(ruleBaseConfig, userConfigPath+".configMapName",
			fmt.Sprintf("the ConfigMap %s/%s is not among the inputs, and providers are merged into it at build time",
				cmp.Or(wanted.ConfigMapNamespace, b.in.Namespace), wanted.ConfigMapName),
			"Add the ConfigMap to the inputs, or remove userConfig to start from the image's config.")
		return nil
	}
	key, known := b.chooseKey(source.keys()), len(b.Problems)
	b.checkConfig(p, source, key)
	text, path, found := source.file(key)
	if !found {
		b.Problems[known].Warning = false // whatever the command reads, there is nothing to merge into
	}
	if !found || len(b.inspectConfig(text).problems) > 0 {
		return nil
	}
	return &baseConfig{
		Config: lock.Config{Path: key, Text: text}, key: key, others: source.ConfigMap, input: userConfigPath,
		problem: generators.Problem{
			Rule: "llsd/invalid-config", In: &source.ref, Path: path, Message: "the ConfigMap " + source.Name, Resolution: "Correct the config.",
		},
	}
}
