package llsd

import (
	_ "crypto/sha256" // lets package reference parse digests
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/precast-run/precast/internal/core/finding"
)

const distributionPath = serverPath + ".distribution"

// builtinDistributions are the names that the operator knows.
var builtinDistributions = []string{"meta-reference-gpu", "postgres-demo", "remote-vllm", "starter"}

// image returns the server's image and the field that chose it.
func (b *builder) image() (image, path string) {
	switch d := b.server.Distribution; {
	case d.Name != "" && d.Image != "":
		b.Error("llsd/distribution", distributionPath+".image", "the distribution has both a name and an image",
			"Keep one. In an override, set the other to null.")
		return "", distributionPath
	case d.Image != "":
		image, path = d.Image, distributionPath+".image"
	case d.Name != "":
		image, path = b.namedImage(d.Name), distributionPath+".name"
	default:
		b.Error("llsd/distribution", distributionPath, "the distribution has neither a name nor an image",
			"Set name, for instance to starter, or set image.")
		return "", distributionPath
	}
	// A warning, since a later tool may still replace a placeholder.
	if _, err := reference.Parse(image); image != "" && err != nil {
		b.Warn("llsd/invalid-image", path, fmt.Sprintf("no node can pull the image %q: %v", image, err),
			"Write a reference such as registry.example.com/team/name:1.2.")
	}
	return image, path
}

func (b *builder) namedImage(name string) string {
	if image, ok := b.ctx.Distributions[name]; ok {
		return image
	}
	if slices.Contains(builtinDistributions, name) {
		return "docker.io/llamastack/distribution-" + name + ":latest"
	}
	known := slices.AppendSeq(slices.Clone(builtinDistributions), maps.Keys(b.ctx.Distributions))
	slices.Sort(known)
	b.Error("llsd/unknown-distribution", distributionPath+".name",
		fmt.Sprintf("unknown distribution %q; the known ones are %s", name, strings.Join(slices.Compact(known), ", ")),
		finding.DidYouMean(name, known)+fmt.Sprintf(
			"To add it, give its image under spec.distributions in precast.yaml or, with -f, pass --distribution %s=IMAGE.", name))
	return ""
}
