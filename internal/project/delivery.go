package project

import "github.com/precast-run/precast/generators"

// Delivery is the GitOps tool that applies the output.
type Delivery struct {
	Tool     generators.DeliveryTool `json:"tool"`
	RepoURL  string                  `json:"repoURL"`
	Revision string                  `json:"revision"`
}
