package search

server: {
	apiVersion: "llamastack.io/v1alpha1"
	kind:       "LlamaStackDistribution"
	metadata: name: "search"
	spec: server: {
		distribution: name: "starter"
		storage: size:      "5Gi"
	}
}
