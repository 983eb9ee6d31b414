package serverconfig

import (
	"fmt"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"
)

const vllmType = "remote::vllm"

// Model is a model behind a vLLM-compatible endpoint.
type Model struct {
	ID, ProviderID, URL string
}

// AddModels gives each model an inference provider and registers it, in the
// shape that the rest of the config shows its server to expect.
func (c *Config) AddModels(models []Model) ([][]Affected, error) {
	era := c.era()
	affected := make([][]Affected, len(models))
	for i, model := range models {
		var err error
		affected[i], err = c.AddProvider(Provider{API: "inference", ID: model.ProviderID, Type: vllmType, Config: era.vllmConfig(model.URL, i+1)})
		if err != nil {
			return nil, err
		}
		entry, err := newMap(field{"model_id", model.ID}, field{"provider_id", model.ProviderID},
			field{"model_type", "llm"}, field{"metadata", map[string]any{"display_name": model.ID}})
		if err != nil {
			return nil, err
		}
		parent := c.root
		if era.registeredResources {
			parent = open(c.root, "registered_resources", yaml.MappingNode)
		}
		list := open(parent, "models", yaml.SequenceNode)
		list.Content = append(slices.DeleteFunc(list.Content, func(old *yaml.Node) bool {
			return text(old, "model_id") == model.ID && text(old, "provider_id") == model.ProviderID
		}), entry)
	}
	return affected, nil
}

// era holds the changes to the config's format that concern models, oldest first.
type era struct {
	registeredResources, baseURL, networkTLS bool
}

// era goes by a vLLM entry that is already there, and failing that by the
// keys and the file name that changed at about the same time.
func (c *Config) era() era {
	renamed := get(c.root, "distro_name") != nil
	oldModels := get(c.root, "models") != nil && get(c.root, "registered_resources") == nil
	e := era{baseURL: renamed || path.Base(c.name) == "config.yaml" && !oldModels, networkTLS: renamed}
	for _, entry := range items(get(get(c.root, "providers"), "inference")) {
		config := get(entry, "config")
		if text(entry, "provider_type") == vllmType && (get(config, "url") != nil || get(config, "base_url") != nil) {
			e.baseURL = get(config, "base_url") != nil
			e.networkTLS = get(config, "network") != nil || renamed && get(config, "tls_verify") == nil
		}
	}
	e.registeredResources = !oldModels && (e.baseURL || get(c.root, "registered_resources") != nil || get(c.root, "storage") != nil)
	return e
}

// vllmConfig turns verification on outright: the usual variable is often set to false for another endpoint.
func (e era) vllmConfig(url string, position int) map[string]any {
	// With no token, servers before 0.6 list the endpoint's models at start-up, and stop if it refuses.
	config := map[string]any{"api_token": fmt.Sprintf("${env.VLLM_API_TOKEN_%d:=fake}", position)}
	if e.baseURL {
		config["base_url"], config["max_tokens"] = url, fmt.Sprintf("${env.VLLM_MAX_TOKENS_%d:=4096}", position)
	} else {
		config["url"], config["max_tokens"] = url, "${env.VLLM_MAX_TOKENS:=4096}"
	}
	if e.networkTLS {
		config["network"] = map[string]any{"tls": map[string]any{"verify": true}}
	} else {
		config["tls_verify"] = true
	}
	return config
}
