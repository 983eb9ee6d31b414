package workload

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const configVolume = "user-config"

// configKeys are the names that operators have given the config file, newest first.
var configKeys = []string{"config.yaml", "run.yaml"}

// mountConfig mounts the user's config and the CA bundle. The operator lists
// their volumes in one order and their mounts in the other.
func (b *Builder) mountConfig(p *pod) {
	if p.bundle != nil {
		p.addVolume(*p.bundle, b.paths.Bundle)
	}
	switch {
	case b.mergesConfig():
		b.mountMergedConfig(p)
	case b.server.Config != nil:
		input := b.server.Config.Path
		var onlyKey []corev1.KeyToPath
		for _, key := range b.server.Config.Keys {
			onlyKey = append(onlyKey, corev1.KeyToPath{Key: key.Name, Path: configKeys[0]})
		}
		p.addVolume(configMapVolume(configVolume, b.userConfig(p), onlyKey...), input)
		b.addMount(p, corev1.VolumeMount{Name: configVolume, MountPath: b.kind.ConfigDir, ReadOnly: true}, input)
	case b.usesImageConfig(p) && p.locked != nil && p.locked.Config != nil:
		p.config = b.inspectImageConfig(p, p.locked.Config.Text)
	}
	if p.bundle != nil {
		b.addMount(p, corev1.VolumeMount{Name: p.bundle.Name, MountPath: bundleDir, ReadOnly: true}, b.paths.Bundle)
	}
}

// usesImageConfig reports whether nothing in the input points the server at another config than its image's.
func (b *Builder) usesImageConfig(p *pod) bool {
	_, ownVariable := b.ownEnv(b.configVariable())
	return p.configFile == "" && !ownVariable && len(b.server.Command) == 0
}

func (b *Builder) inspectImageConfig(p *pod, text string) *inspectedConfig {
	return &inspectedConfig{Facts: b.inspect(text), path: p.imagePath, fromImage: true}
}

// userConfig returns the name of the ConfigMap to mount.
func (b *Builder) userConfig(p *pod) string {
	wanted := b.server.Config
	source := b.resolveConfigMap(wanted)
	if source == nil {
		b.reportNotInInputs(wanted)
		_, file := b.configKey(configKeys)
		p.configFile = b.kind.ConfigDir + file
		return wanted.Name
	}
	key, file := b.configKey(source.keys())
	p.configFile = b.kind.ConfigDir + file
	p.restartOn(configVolume, source.hash())
	b.checkConfig(p, source, key)
	if source.Namespace != b.server.Namespace {
		return b.addConfigMap(configVolume, source.Data, source.BinaryData, wanted.Path).Name
	}
	return source.Name
}

// configKey returns which of a ConfigMap's keys holds the config, and the name of its file in the pod.
func (b *Builder) configKey(keys []string) (key, file string) {
	if given := b.server.Config.Keys; len(given) > 0 {
		return given[0].Name, configKeys[0]
	}
	key = b.chooseKey(keys)
	return key, key
}

// chooseKey returns the key that the server will read: one that the user's own
// command or variable names, or else the newest of the usual names among keys.
func (b *Builder) chooseKey(keys []string) string {
	if key, named := b.namedKey(); named {
		return key
	}
	for _, key := range configKeys {
		if slices.Contains(keys, key) {
			return key
		}
	}
	return configKeys[0]
}

func (b *Builder) namedKey() (string, bool) {
	variable, _ := b.ownEnv(b.configVariable())
	for _, text := range []string{b.ownCommandLine(), variable.Value} {
		for _, after := range strings.Split(text, b.kind.ConfigDir)[1:] {
			if end := strings.IndexAny(after, " \t\n\"';&|)"); end >= 0 {
				after = after[:end]
			}
			if strings.HasSuffix(after, ".yaml") || strings.HasSuffix(after, ".yml") {
				return after, true
			}
		}
	}
	return "", false
}
