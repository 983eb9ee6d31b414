// Package providerimage builds and checks a provider's image, for its author.
package providerimage

import (
	"context"
	"fmt"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/image/imagesource"
	"github.com/precast-run/precast/internal/image/inspect"
	"github.com/precast-run/precast/internal/systems/provider"
)

// Named is an image, and what the user calls it.
type Named struct {
	Name string
	*imagesource.Image
}

// Check makes the checks that `precast lock` and a render would make of
// providers that are installed together. The distribution may be nil.
// Platforms may limit what is read, and scratch is a folder for temporary files.
func Check(ctx context.Context, images []Named, distribution *Named, platforms []string, scratch string) (*provider.Plan, finding.List, error) {
	var findings finding.List
	entries, uses := make([]provider.Entry, len(images)), make([]provider.Use, len(images))
	for i, image := range images {
		uses[i] = provider.Use{Image: image.Name}
		variants, err := image.Variants(platforms)
		var problems []provider.Problem
		if entries[i].Use = uses[i]; err == nil {
			entries[i].Content, problems, err = inspect.Provider(ctx, inspect.NewReader(scratch), variants)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("reading %s: %w", image.Name, err)
		}
		for _, problem := range problems {
			findings = append(findings, problem.Finding(uses[i:], finding.StartOf(image.Name)))
		}
	}
	if len(findings) > 0 {
		return nil, findings, nil
	}
	var server provider.Distribution
	if distribution != nil {
		variants, err := distribution.Variants(platforms)
		if server.Image = distribution.Name; err == nil {
			server.Content, err = inspect.Distribution(ctx, inspect.NewReader(scratch), variants)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("reading %s: %w", distribution.Name, err)
		}
	}
	plan, problems := provider.Check(entries, server)
	for _, problem := range problems {
		at := server.Image
		if len(problem.Of) > 0 {
			at = images[problem.Of[0]].Name
		}
		findings = append(findings, problem.Finding(uses, finding.StartOf(at)))
	}
	return plan, findings, nil
}
