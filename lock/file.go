// Package lock holds the types of precast.lock, which records what a render
// needs to know about images and clusters so that it never has to ask them.
package lock

// File is the content of precast.lock.
type File struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Clusters holds what was discovered about each cluster, by name.
	Clusters map[string]Cluster `json:"clusters,omitempty"`
}

// Cluster is what a live cluster said of itself. The project file's own values win.
type Cluster struct {
	Domain     string `json:"domain,omitempty"`
	Platform   string `json:"platform,omitempty"`
	Kubernetes string `json:"kubernetes,omitempty"`
}
