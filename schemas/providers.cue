package schemas

import "strings"

#ExternalProviders: {
	// Providers of inference.
	inference?: [...#ExternalProvider]
	// Providers of safety shields.
	safety?: [...#ExternalProvider]
	// Providers of agents, on servers before 0.7.
	agents?: [...#ExternalProvider]
	// Providers of vector stores.
	vectorIo?: [...#ExternalProvider]
	// Providers of datasets, on servers before 0.8.
	datasetIo?: [...#ExternalProvider]
	// Providers of scoring, on servers before 0.8.
	scoring?: [...#ExternalProvider]
	// Providers of evaluation, on servers before 0.8.
	eval?: [...#ExternalProvider]
	// Providers of tools.
	toolRuntime?: [...#ExternalProvider]
	// Providers of post-training, on servers before 0.7.
	postTraining?: [...#ExternalProvider]
	// Providers of file storage.
	files?: [...#ExternalProvider]
	// Providers of batches.
	batches?: [...#ExternalProvider]
	// Providers of file processing.
	fileProcessors?: [...#ExternalProvider]
	// Providers of responses, on servers from 0.7.
	responses?: [...#ExternalProvider]
	// Providers of the messages API.
	messages?: [...#ExternalProvider]
	// Providers of the interactions API.
	interactions?: [...#ExternalProvider]
	// Providers of telemetry, on servers before 0.4.
	telemetry?: [...#ExternalProvider]
}

#ExternalProvider: {
	@refuse("providerType provider_type module", "The image declares the provider's type and module, in its lls-provider-spec.yaml. Remove the field.")

	// The provider's id in the server's config. It replaces a provider of that id in the same API.
	providerId!: #ProviderID
	// The image that holds the provider's wheels and metadata.
	image!: #Image
	// When the node pulls the image.
	imagePullPolicy: *"IfNotPresent" | "Always" | "Never"
	// The provider's own settings. The server replaces ${env.NAME} in them.
	config?: {...}
}

#ProviderID: =~"^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$" & strings.MaxRunes(128) @hint("Use at most 128 lower-case letters, digits, hyphens and underscores, with a letter or digit at each end.")
