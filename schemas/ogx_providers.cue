package schemas

#OGXProviders: {
	// Providers of inference.
	inference?: {
		// Providers that call another service.
		remote?: {
			// vLLM servers.
			vllm?: [...{
				#OGXInference

				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The base URL, as in http://vllm:8000/v1.
				endpoint!: #Text
				// The Secret's key that holds the token.
				apiToken?: #KeyRef
				// The most tokens to generate.
				maxTokens?: #Positive
			}]
			// OpenAI, or a service with its API.
			openai?: [...{
				#OGXInference

				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The base URL.
				endpoint?: #Text
				// The Secret's key that holds the API key.
				apiKey!: #KeyRef
			}]
			// Azure OpenAI.
			azure?: [...{
				#OGXInference

				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The base URL.
				endpoint!: #Text
				// The Secret's key that holds the API key.
				apiKey!: #KeyRef
				// The version of Azure's API.
				apiVersion?: #Text
				// The type of Azure's API.
				apiType?: #Text
			}]
			// Amazon Bedrock.
			bedrock?: [...{
				#OGXInference

				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The AWS region.
				region!: #Text
				// The Secret's key that holds a bearer token.
				apiKey?: #KeyRef
				// The Secret's key that holds the access key's id.
				awsAccessKeyId?: #KeyRef
				// The Secret's key that holds the access key.
				awsSecretAccessKey?: #KeyRef
				// The Secret's key that holds a session token.
				awsSessionToken?: #KeyRef
				// A role to assume.
				awsRoleArn?: #Text
				// The file that holds a web identity token.
				awsWebIdentityTokenFile?: #Text
				// The name of the role's session.
				awsRoleSessionName?: #Text
				// The AWS profile.
				profileName?: #Text
				// How often a request is tried.
				totalMaxAttempts?: #Positive
				// The AWS client's way to retry.
				retryMode?: #Text
				// Seconds to wait for a connection.
				connectTimeout?: #Positive
				// Seconds to wait for an answer.
				readTimeout?: #Positive
				// Seconds that a session lasts.
				sessionTTL?: #Positive
			}]
			// Google Vertex AI.
			vertexai?: [...{
				#OGXInference

				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The Google Cloud project.
				project!: #Text
				// The region.
				location?: #Text
			}]
			// IBM watsonx.
			watsonx?: [...{
				#OGXInference

				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The base URL.
				endpoint?: #Text
				// The Secret's key that holds the API key.
				apiKey!: #KeyRef
				// The project.
				projectId?: #Text
				// Seconds to wait for an answer.
				timeout?: #Positive
			}]
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
		// Providers that run inside the server.
		inline?: {
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
	}
	// Providers of vector stores.
	vectorIo?: {
		// Providers that call another service.
		remote?: {
			// PostgreSQL with pgvector.
			pgvector?: [...{
				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The database's host.
				host?: #Text
				// Its port.
				port?: #Port
				// The database.
				db?: #Text
				// The user.
				user?: #Text
				// The Secret's key that holds the password.
				password!: #KeyRef
				// How vectors are compared.
				distanceMetric?: "COSINE" | "L2" | "L1" | "INNER_PRODUCT"
				// The index. Set exactly one.
				vectorIndex?: {
					// An HNSW index.
					hnsw?: {
						// The most links of a node.
						m?: #Positive
						// The candidates to weigh while building.
						efConstruction?: #Positive
						// The candidates to weigh while searching.
						efSearch?: #Positive
					}
					// An IVFFlat index.
					ivfFlat?: {
						// The number of lists.
						nlist?: #Positive
						// The lists to search.
						nprobe?: #Positive
					}
				}
			}]
			// Milvus servers.
			milvus?: [...{
				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The server's address.
				uri!: #Text
				// The Secret's key that holds the token.
				token?: #KeyRef
				// Milvus's level of consistency.
				consistencyLevel?: #Text
			}]
			// Qdrant servers. Each needs a url or a host.
			qdrant?: [...{
				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The server's URL.
				url?: #Text
				// The server's host.
				host?: #Text
				// Its HTTP port.
				port?: #Port
				// The Secret's key that holds the API key.
				apiKey?: #KeyRef
				// The client's location setting.
				location?: #Text
				// Its gRPC port.
				grpcPort?: #Port
				// Whether to use gRPC where it can.
				preferGrpc?: bool
				// Whether to use TLS.
				https?: bool
				// A prefix for its paths.
				prefix?: #Text
				// Seconds to wait for an answer.
				timeout?: #Positive
			}]
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
		// Providers that run inside the server.
		inline?: {
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
	}
	// Providers of tools.
	toolRuntime?: {
		// Providers that call another service.
		remote?: {
			// Web search with Brave.
			braveSearch?: [...{
				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The Secret's key that holds the API key.
				apiKey!: #KeyRef
				// The most results for a query.
				maxResults?: #Positive
			}]
			// Web search with Tavily.
			tavilySearch?: [...{
				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// The Secret's key that holds the API key.
				apiKey!: #KeyRef
				// The most results for a query.
				maxResults?: #Positive
			}]
			// Tools of MCP servers.
			modelContextProtocol?: [...{
				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
			}]
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
		// Providers that run inside the server.
		inline?: {
			// Search in vector stores.
			fileSearch?: [...{
				// The provider's id; by default its side and type, as in remote-vllm.
				id?: #Text
				// How it searches.
				vectorStoresConfig?: #OGXVectorStores
			}]
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
	}
	// Providers of file storage.
	files?: {
		// Providers that call another service.
		remote?: {
			// An S3 bucket.
			s3?: {
				// The bucket.
				bucketName!: #Text
				// Its region.
				region?: #Text
				// The Secret's key that holds the access key's id.
				awsAccessKeyId?: #KeyRef
				// The Secret's key that holds the access key.
				awsSecretAccessKey?: #KeyRef
				// The URL of a service other than AWS.
				endpointUrl?: #Text
				// Whether to create a missing bucket.
				autoCreateBucket?: bool
			}
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
		// Providers that run inside the server.
		inline?: {
			// A folder on the server's volume.
			localfs?: {
				// Seconds that a file is kept.
				ttlSecs?: #Positive
			}
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
	}
	// Providers of batches.
	batches?: {
		// Providers that call another service.
		remote?: {
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
		// Providers that run inside the server.
		inline?: {
			// The server's own implementation.
			reference?: {
				// The batches that run at once.
				maxConcurrentBatches?: #Positive
				// The requests of a batch that run at once.
				maxConcurrentRequestsPerBatch?: #Positive
			}
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
	}
	// Providers of responses.
	responses?: {
		// Providers that call another service.
		remote?: {
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
		// Providers that run inside the server.
		inline?: {
			// The server's own implementation.
			builtin?: {
				// How it searches files.
				vectorStoresConfig?: #OGXVectorStores
				// How it shortens long conversations.
				compactionConfig?: {
					// The prompt that asks for a summary.
					summarizationPrompt?: #Text
					// Text before the summary.
					summaryPrefix?: #Text
					// The model that summarizes.
					summarizationModel?: #Text
					// The number of tokens at which it starts.
					defaultCompactThreshold?: #Positive
					// The encoding by which tokens are counted.
					tokenizerEncoding?: #Text
				}
			}
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
	}
	// Providers of file processing.
	fileProcessors?: {
		// Providers that call another service.
		remote?: {
			// A Docling Serve server.
			doclingServe?: {
				// Its URL.
				baseUrl!: #Text
				// The Secret's key that holds the API key.
				apiKey?: #KeyRef
				// The size of a chunk.
				defaultChunkSizeTokens?: int & >=100 & <=4096
			}
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
		// Providers that run inside the server.
		inline?: {
			// Picks a processor by the file's type.
			auto?: {
				// The size of a chunk.
				defaultChunkSizeTokens?: int & >=100 & <=4096
				// How much chunks overlap.
				defaultChunkOverlapTokens?: int & >=0 & <=2048
				// Whether to keep a PDF's metadata.
				extractMetadata?: bool
				// Whether to tidy the text.
				cleanText?: bool
			}
			// Reads PDFs.
			pypdf?: {
				// The size of a chunk.
				defaultChunkSizeTokens?: int & >=100 & <=4096
				// How much chunks overlap.
				defaultChunkOverlapTokens?: int & >=0 & <=2048
				// Whether to keep a PDF's metadata.
				extractMetadata?: bool
				// Whether to tidy the text.
				cleanText?: bool
			}
			// Reads office documents.
			markitdown?: {
				// The size of a chunk.
				defaultChunkSizeTokens?: int & >=100 & <=4096
				// How much chunks overlap.
				defaultChunkOverlapTokens?: int & >=0 & <=2048
			}
			// Reads documents with their layout.
			docling?: {
				// The size of a chunk.
				defaultChunkSizeTokens?: int & >=100 & <=4096
				// How much chunks overlap.
				defaultChunkOverlapTokens?: int & >=0 & <=2048
				// Whether to read text in images.
				doOcr?: bool
			}
			// Providers of any other type that the image has.
			custom?: [...#OGXCustomProvider]
		}
	}
}

#OGXCustomProvider: {
	@refuse("module image", "A provider that the image lacks goes under spec.externalProviders.")

	// The provider's id; by default its side and type, as in remote-vllm.
	id?: #Text
	// The provider's type.
	type!: =~"^(remote|inline)::." @hint("Start it with remote:: or inline::, as in remote::ollama.")
	// Its config, as the server reads it.
	settings?: {...}
	// Keys of its config whose values come from Secrets.
	secretRefs?: [string]: #KeyRef
}

#OGXInference: {
	// The only models to take from the provider.
	allowedModels?: [...#Text]
	// Whether to ask for its models again from time to time.
	refreshModels?: bool
	// How the server connects to it.
	network?: {
		// TLS settings.
		tls?: {
			// Whether to check its certificate.
			verify?: bool
			// The oldest version to accept.
			minVersion?: "TLSv1.2" | "TLSv1.3"
			// The cipher suites to offer.
			ciphers?: [...#Text]
		}
		// A proxy.
		proxy?: {
			// The proxy for all requests.
			url?: #Text
			// The proxy for HTTP.
			http?: #Text
			// The proxy for HTTPS.
			https?: #Text
			// The file that holds the proxy's CA.
			cacert?: #Text
			// Hosts to reach directly.
			noProxy?: [...#Text]
		}
		// Time limits, in seconds.
		timeout?: {
			// For a connection.
			connect?: #Positive
			// For an answer.
			read?: #Positive
		}
		// Headers for every request.
		headers?: [string]: string
	}
}

#OGXModel: {
	// The model's provider.
	providerId!: #Text
	// The model.
	modelId!: #Text
	// The length of its vectors.
	embeddingDimensions?: #Positive
}

#OGXVectorStores: {
	// The provider of stores that name none.
	defaultProviderId?: #Text
	// The model of stores that name none.
	defaultEmbeddingModel?: #OGXModel
	// The model that ranks results again.
	defaultRerankerModel?: {
		// The model's provider.
		providerId!: #Text
		// The model.
		modelId!: #Text
	}
	// How a query is rewritten before a search.
	rewriteQueryParams?: {
		// The model that rewrites it.
		model?: #OGXModel
		// The prompt.
		prompt?: #Text
		// The most tokens of the result.
		maxTokens?: #Positive
		// The temperature, as text.
		temperature?: #Text
	}
	// The text around results.
	fileSearchParams?: {
		// Text before them.
		headerTemplate?: #Text
		// Text after them.
		footerTemplate?: #Text
	}
	// How results are put to the model.
	contextPromptParams?: {
		// The form of one result.
		chunkAnnotationTemplate?: #Text
		// The instruction that follows them.
		contextTemplate?: #Text
	}
	// How the model cites its sources.
	annotationPromptParams?: {
		// Whether it does.
		enableAnnotations?: bool
		// The instruction.
		annotationInstructionTemplate?: #Text
		// The form of one source.
		chunkAnnotationTemplate?: #Text
	}
	// How files are split.
	fileIngestionParams?: {
		// The size of a chunk.
		defaultChunkSizeTokens?: #Positive
		// How much chunks overlap.
		defaultChunkOverlapTokens?: int32 & >=0
	}
	// How chunks are found.
	chunkRetrievalParams?: {
		// How many more to fetch than are needed.
		chunkMultiplier?: #Positive
		// The most tokens to pass on.
		maxTokensInContext?: #Positive
		// How rankings are joined.
		defaultRerankerStrategy?: "rrf" | "weighted" | "normalized"
		// The constant of rrf, as text.
		rrfImpactFactor?: #Text
		// The weight of the vector search, as text.
		weightedSearchAlpha?: #Text
		// The kind of search.
		defaultSearchMode?: "vector" | "keyword" | "hybrid"
	}
	// How batches of files are added.
	fileBatchParams?: {
		// The files that are read at once.
		maxConcurrentFilesPerBatch?: #Positive
		// The files in one step.
		fileBatchChunkSize?: #Positive
		// Seconds between removals of old batches.
		cleanupIntervalSeconds?: #Positive
	}
	// How chunks get their context.
	contextualRetrievalParams?: {
		// The model that writes it.
		model?: #OGXModel
		// Seconds to wait for it.
		defaultTimeoutSeconds?: #Positive
		// The calls that run at once.
		defaultMaxConcurrency?: #Positive
		// The largest document.
		maxDocumentTokens?: #Positive
	}
}
