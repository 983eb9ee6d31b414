package embeddings

_settings: {
	EMBEDDING_MODEL:         "nomic-ai/nomic-embed-text-v1.5"
	HF_HUB_DOWNLOAD_TIMEOUT: "60"
}

server: {
	apiVersion: "llamastack.io/v1alpha1"
	kind:       "LlamaStackDistribution"
	metadata: name: "embeddings"
	spec: server: {
		distribution: name: "starter"
		storage: mountPath: "/data"
		containerSpec: env: [
			for key, text in _settings {name: key, value: text},
			{name: "HF_TOKEN", valueFrom: secretKeyRef: {name: "hf-token", key: "token"}},
		]
	}
}
