package llsd

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-run/precast/generators"
)

const envPath = containerPath + ".env"

// Each era of the server finds its config and port under other names.
var (
	configVariables = []string{"LLAMA_STACK_CONFIG", "RUN_CONFIG_PATH", "OGX_CONFIG"}
	portVariables   = []string{"LLS_PORT", "LLAMA_STACK_PORT", "OGX_PORT"}
)

// setEnv lists the generated variables and then the user's. Server-side apply
// refuses a name twice, so only the last of each name stays.
func (b *builder) setEnv(p *pod, hasBundle bool) {
	b.checkEnv()
	generated := b.generatedEnv(p, hasBundle)
	own := generated
	for _, wiring := range b.ctx.Wirings {
		b.checkWiredEnv(wiring, own)
		generated = append(generated, wiring.Env...)
	}
	all := slices.Concat(generated, b.server.ContainerSpec.Env)
	last := make(map[string]int, len(all))
	for i, variable := range all {
		last[variable.Name] = i
	}
	for i, variable := range all {
		if last[variable.Name] != i {
			continue
		}
		source := serverPath
		if i >= len(generated) {
			source = item(envPath, i-len(generated))
		}
		p.trace(item(containerOutput+".env", len(p.server.Env)), source)
		p.server.Env = append(p.server.Env, variable)
	}
}

// checkWiredEnv finds a variable of another input's that would replace one that the server runs by.
func (b *builder) checkWiredEnv(wiring generators.Wiring, generated []corev1.EnvVar) {
	for _, variable := range wiring.Env {
		if variable.Name == pythonPath || slices.ContainsFunc(generated, func(v corev1.EnvVar) bool { return v.Name == variable.Name }) {
			b.Problems = append(b.Problems, generators.Problem{
				Rule: "llsd/env", In: &wiring.From, Path: wiring.Path,
				Message:    fmt.Sprintf("the server needs %s for itself, and the %s %s would replace it", variable.Name, wiring.From.Kind, wiring.From.Name),
				Resolution: "Choose another name for the variable.",
			})
		}
	}
}

func (b *builder) generatedEnv(p *pod, hasBundle bool) []corev1.EnvVar {
	env := []corev1.EnvVar{{Name: "HF_HOME", Value: b.storageMountPath()}}
	if hasBundle {
		env = append(env, corev1.EnvVar{Name: "SSL_CERT_FILE", Value: bundleDir + "/" + bundleKey})
	}
	port := strconv.Itoa(int(b.port()))
	env = append(env,
		corev1.EnvVar{Name: "LLS_WORKERS", Value: strconv.Itoa(int(b.workers()))},
		corev1.EnvVar{Name: portVariables[0], Value: port})
	if p.configFile == "" {
		// The operator always sets this one, and commands that mount their own config rely on it.
		env = append(env, corev1.EnvVar{Name: configVariables[0], Value: configDir + configKeys[0]})
	} else {
		for _, name := range configVariables {
			env = append(env, corev1.EnvVar{Name: name, Value: p.configFile})
		}
	}
	for _, name := range portVariables[1:] {
		env = append(env, corev1.EnvVar{Name: name, Value: port})
	}
	return env
}

func (b *builder) checkEnv() {
	first := map[string]int{}
	for i, variable := range b.server.ContainerSpec.Env {
		path := item(envPath, i)
		if earlier, repeated := first[variable.Name]; repeated {
			b.Problems = append(b.Problems, generators.Problem{
				Rule: "llsd/duplicate-env", Warning: true, Path: path + ".name",
				Message:    fmt.Sprintf("the variable %s is set twice, and this value wins", variable.Name),
				Resolution: "Remove the other.",
				Related:    []generators.Related{{Path: item(envPath, earlier) + ".name", Note: "it is first set here"}},
			})
		} else {
			first[variable.Name] = i
		}
		switch port := strconv.Itoa(int(b.port())); {
		case variable.ValueFrom == nil && slices.Contains(portVariables, variable.Name) && variable.Value != port:
			b.Warn("llsd/port", path+".value",
				fmt.Sprintf("%s may move the server to port %q, while its probes and Service use %s", variable.Name, variable.Value, port),
				"Set containerSpec.port, and remove the variable.")
		case variable.ValueFrom != nil && variable.Value != "":
			b.Error("llsd/env", path+".valueFrom", fmt.Sprintf("the variable %s has both value and valueFrom", variable.Name),
				"Keep one. In an override, set the other to null.")
		case variable.ValueFrom != nil && countSet(*variable.ValueFrom) != 1:
			b.Error("llsd/env", path+".valueFrom", fmt.Sprintf("the variable %s needs exactly one source", variable.Name),
				"Set one of secretKeyRef, configMapKeyRef, fieldRef, resourceFieldRef and fileKeyRef.")
		}
	}
}

// ownEnv returns the user's last entry of a name.
func (b *builder) ownEnv(name string) (corev1.EnvVar, bool) {
	for _, variable := range slices.Backward(b.server.ContainerSpec.Env) {
		if variable.Name == name {
			return variable, true
		}
	}
	return corev1.EnvVar{}, false
}
