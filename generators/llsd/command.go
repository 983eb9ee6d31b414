package llsd

import (
	_ "embed"
	"strings"
)

// launcher starts a server of any version with the pod's config, port and
// workers. It runs the image's own entrypoint where that is enough.
//
//go:embed launch.sh
var launcher string

func (b *builder) setCommand(p *pod) {
	spec := b.server.ContainerSpec
	p.server.Command, p.server.Args = spec.Command, spec.Args
	if len(spec.Command) > 0 {
		b.checkOwnCommand()
		return
	}
	if p.configFile == "" && b.workers() == 1 {
		return
	}
	// The kubelet expands the variable, so a value of the user's wins and no shell parses it.
	config := "$(" + b.configVariable() + ")"
	if p.configFile == "" {
		config = "image"
	}
	p.server.Command = []string{"/bin/sh", "-c", launcher, appName, config}
	if len(spec.Args) > 0 && b.workers() > 1 {
		b.Warn("llsd/args", containerPath+".args", "with several workers, args go to uvicorn and not to the image's entrypoint",
			"Keep only uvicorn's options, or set command.")
	}
}

// configVariable is the variable that names the config: the user's own, if they set one.
func (b *builder) configVariable() string {
	for _, name := range configVariables {
		if _, own := b.ownEnv(name); own {
			return name
		}
	}
	return configVariables[0]
}

func (b *builder) checkOwnCommand() {
	if line := b.ownCommandLine(); b.workers() > 1 && !strings.Contains(strings.ToLower(line), "workers") {
		b.Warn("llsd/args", serverPath+".workers", "workers has no effect, as the container has its own command",
			"Pass $(LLS_WORKERS) to the server in that command, or remove the command.")
	}
}

func (b *builder) ownCommandLine() string {
	return strings.Join(b.server.ContainerSpec.Command, " ") + " " + strings.Join(b.server.ContainerSpec.Args, " ")
}
