package llsd

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-run/precast/generators"
)

const (
	userConfigPath = serverPath + ".userConfig"
	configVolume   = "user-config"
	configDir      = "/etc/llama-stack/"
	ruleConfigKey  = "llsd/config-key"
)

// configKeys are the names that operators have given the config file, newest first.
var configKeys = []string{"config.yaml", "run.yaml"}

// mountConfig mounts the user's config and the CA bundle. The operator lists
// their volumes in one order and their mounts in the other.
func (b *builder) mountConfig(p *pod, bundle *corev1.Volume) {
	if bundle != nil {
		p.addVolume(*bundle, bundlePath)
	}
	if externals, models := b.externals(), b.wiredModels(); len(externals)+len(models) > 0 {
		b.mountMergedConfig(p, externals, models)
	} else if name := b.userConfig(p); name != "" {
		p.addVolume(configMapVolume(configVolume, name), userConfigPath)
		b.addMount(p, corev1.VolumeMount{Name: configVolume, MountPath: configDir, ReadOnly: true}, userConfigPath)
	}
	if bundle != nil {
		b.addMount(p, corev1.VolumeMount{Name: bundle.Name, MountPath: bundleDir, ReadOnly: true}, bundlePath)
	}
}

// userConfig returns the name of the ConfigMap to mount, or "" if there is none.
func (b *builder) userConfig(p *pod) string {
	wanted := b.server.UserConfig
	if wanted.ConfigMapName == "" {
		return ""
	}
	source := b.findWanted(userConfigPath, wanted.ConfigMapNamespace, wanted.ConfigMapName)
	if source == nil {
		b.reportUnseen(userConfigPath, wanted.ConfigMapNamespace, wanted.ConfigMapName)
		p.configFile = configDir + b.chooseKey(configKeys)
		return wanted.ConfigMapName
	}
	key := b.chooseKey(source.keys())
	p.configFile = configDir + key
	p.restartOn(configVolume, source.hash())
	b.checkConfig(p, source, key)
	if source.Namespace != b.in.Namespace {
		return b.addConfigMap(configVolume, source.Data, source.BinaryData, userConfigPath).Name
	}
	return source.Name
}

// chooseKey returns the key that the server will read: one that the user's own
// command or variable names, or else the newest of the usual names among keys.
func (b *builder) chooseKey(keys []string) string {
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

func (b *builder) namedKey() (string, bool) {
	variable, _ := b.ownEnv(b.configVariable())
	for _, text := range []string{b.ownCommandLine(), variable.Value} {
		for _, after := range strings.Split(text, configDir)[1:] {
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

func (b *builder) checkConfig(p *pod, source *configMap, key string) {
	text, path, found := source.file(key)
	if !found {
		b.reportMissingKey(source, key)
		return
	}
	facts := b.inspectConfig(text)
	p.servesTLS = facts.servesTLS
	for _, problem := range facts.problems {
		problem.In, problem.Path = &source.ref, path
		b.Problems = append(b.Problems, problem)
	}
	b.checkVariables(facts, &source.ref, path)
}

// checkVariables reports at a field of the input in, or of the server's own if in is nil.
func (b *builder) checkVariables(facts *configFacts, in *generators.Ref, path string) {
	for _, need := range facts.variables {
		if in == nil {
			need.line = 0 // the field is not text
		}
		if !b.setsVariable(need.name) {
			b.Problems = append(b.Problems, generators.Problem{
				Rule: "llsd/unset-variable", Warning: true, In: in, Path: path, Line: need.line,
				Message:    fmt.Sprintf("the config needs the variable %s, and the server stops at start-up unless its image sets it", need.name),
				Resolution: fmt.Sprintf("Set it under containerSpec.env, or give a default: ${env.%s:=value}.", need.name),
			})
		}
	}
}

func (b *builder) reportMissingKey(source *configMap, key string) {
	has := "it has no keys"
	if keys := source.keys(); len(keys) > 0 {
		has = "it has " + strings.Join(keys, ", ")
	}
	problem := generators.Problem{Rule: ruleConfigKey, Path: userConfigPath + ".configMapName", Resolution: "Rename the key that holds the config."}
	if _, named := b.namedKey(); named {
		problem.Message = fmt.Sprintf("the container reads %s, but the ConfigMap %s lacks that key: %s", configDir+key, source.Name, has)
	} else {
		problem.Message = fmt.Sprintf("the ConfigMap %s has neither %s: %s", source.Name, strings.Join(configKeys, " nor "), has)
		// A command of the user's may find its config in a way that cannot be seen here.
		problem.Warning = len(b.server.ContainerSpec.Command) > 0
	}
	b.Problems = append(b.Problems, problem)
}

func (b *builder) setsVariable(name string) bool {
	if variable, own := b.ownEnv(name); own {
		return variable.Value != "" || variable.ValueFrom != nil
	}
	return name == "HF_HOME" || name == "HOME" || slices.Contains(portVariables, name) ||
		slices.ContainsFunc(b.ctx.Wirings, func(w generators.Wiring) bool {
			return slices.ContainsFunc(w.Env, func(v corev1.EnvVar) bool { return v.Name == name })
		})
}
