package schemas

import "strings"

#ExternalProviders: {
	// Providers of inference.
	inference?: #ExternalProviderList
	// Providers of safety shields, on servers before 1.0.
	safety?: #ExternalProviderList
	// Providers of agents, on servers before 0.7.
	agents?: #ExternalProviderList
	// Providers of vector stores.
	vectorIo?: #ExternalProviderList
	// Providers of datasets, on servers before 0.8.
	datasetIo?: #ExternalProviderList
	// Providers of scoring, on servers before 0.8.
	scoring?: #ExternalProviderList
	// Providers of evaluation, on servers before 0.8.
	eval?: #ExternalProviderList
	// Providers of tools.
	toolRuntime?: #ExternalProviderList
	// Providers of post-training, on servers before 0.7.
	postTraining?: #ExternalProviderList
	// Providers of file storage.
	files?: #ExternalProviderList
	// Providers of batches.
	batches?: #ExternalProviderList
	// Providers of file processing.
	fileProcessors?: #ExternalProviderList
	// Providers of responses, on servers from 0.7.
	responses?: #ExternalProviderList
	// Providers of the messages API.
	messages?: #ExternalProviderList
	// Providers of the interactions API.
	interactions?: #ExternalProviderList
	// Providers of telemetry, on servers before 0.4.
	telemetry?: #ExternalProviderList
	// Providers of skills, on servers from 1.1.
	skills?: #ExternalProviderList
	// Providers of containers, on servers from 1.2.
	containerRuntime?: #ExternalProviderList
}

#ExternalProviderList: [...{
	@refuse("providerType provider_type module", "The image declares the provider's type and module, in its lls-provider-spec.yaml. Remove the field.")

	// The provider's id in the server's config. It replaces a provider of that id in the same API.
	providerId!: #ProviderID
	// The image that holds the provider's wheels and metadata.
	image!: #Image
	// When the node pulls the image.
	imagePullPolicy: *"IfNotPresent" | "Always" | "Never"
	// The provider's own settings. The server replaces ${env.NAME} in them.
	config?: {...}
}]

#ProviderID: =~"^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$" & strings.MaxRunes(128) @hint("Use at most 128 lower-case letters, digits, hyphens and underscores, with a letter or digit at each end.")
