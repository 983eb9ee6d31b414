package llsd

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-run/precast/generators/internal/workload"
)

// ExternalProviders are providers to install from images of their own, by the API that they implement.
type ExternalProviders struct {
	Inference      []ExternalProvider `json:"inference,omitempty"`
	Safety         []ExternalProvider `json:"safety,omitempty"`
	Agents         []ExternalProvider `json:"agents,omitempty"`
	VectorIO       []ExternalProvider `json:"vectorIo,omitempty"`
	DatasetIO      []ExternalProvider `json:"datasetIo,omitempty"`
	Scoring        []ExternalProvider `json:"scoring,omitempty"`
	Eval           []ExternalProvider `json:"eval,omitempty"`
	ToolRuntime    []ExternalProvider `json:"toolRuntime,omitempty"`
	PostTraining   []ExternalProvider `json:"postTraining,omitempty"`
	Files          []ExternalProvider `json:"files,omitempty"`
	Batches        []ExternalProvider `json:"batches,omitempty"`
	FileProcessors []ExternalProvider `json:"fileProcessors,omitempty"`
	Responses      []ExternalProvider `json:"responses,omitempty"`
	Messages       []ExternalProvider `json:"messages,omitempty"`
	Interactions   []ExternalProvider `json:"interactions,omitempty"`
	Telemetry      []ExternalProvider `json:"telemetry,omitempty"`
}

// ExternalProvider is one use of a provider's image, which declares the provider's type.
type ExternalProvider struct {
	ProviderID      string            `json:"providerId"`
	Image           string            `json:"image"`
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy"`
	Config          map[string]any    `json:"config,omitempty"`
}

func (e *ExternalProviders) bySection() map[string][]workload.Provider {
	sections := map[string][]ExternalProvider{
		"inference":      e.Inference,
		"safety":         e.Safety,
		"agents":         e.Agents,
		"vectorIo":       e.VectorIO,
		"datasetIo":      e.DatasetIO,
		"scoring":        e.Scoring,
		"eval":           e.Eval,
		"toolRuntime":    e.ToolRuntime,
		"postTraining":   e.PostTraining,
		"files":          e.Files,
		"batches":        e.Batches,
		"fileProcessors": e.FileProcessors,
		"responses":      e.Responses,
		"messages":       e.Messages,
		"interactions":   e.Interactions,
		"telemetry":      e.Telemetry,
	}
	providers := map[string][]workload.Provider{}
	for section, list := range sections {
		for _, provider := range list {
			providers[section] = append(providers[section], workload.Provider(provider))
		}
	}
	return providers
}
