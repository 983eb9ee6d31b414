// Package rules explains each rule that a finding can name.
package rules

import (
	"embed"
	"fmt"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/precast-run/precast/internal/policy/guardrail"
)

//go:embed data/*.yaml
var data embed.FS

// All returns the explanation of every rule, by its "area/name". The map must not be changed.
var All = sync.OnceValue(func() map[string]string {
	all := guardrail.Descriptions()
	entries, _ := data.ReadDir("data")
	for _, entry := range entries {
		content, _ := data.ReadFile("data/" + entry.Name())
		if err := yaml.Unmarshal(content, &all); err != nil {
			panic(fmt.Sprintf("the embedded rules in %s are broken: %v", entry.Name(), err))
		}
	}
	return all
})
