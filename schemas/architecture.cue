package schemas

import "strings"

// Which architecture the openMCP operator uses for each component. It becomes
// the operator's ConfigMap, and the policy that keeps components on their version.
#ArchitectureConfig: {
	// The API group and version.
	apiVersion!: "precast.run/v1alpha1"
	// The kind.
	kind!: "ArchitectureConfig"
	// The name, and the namespace of the operator's ConfigMap.
	metadata!: #Metadata
	// The versions, and how they are delivered and protected.
	spec: {
		@refuse("cloudOrchestrator authentication authorization", "Only apiServer and landscaper have a v2; the other components always use v1. Remove the section.")

		// The architecture of API servers.
		apiServer: #ArchitectureChoice
		// The architecture of Landscapers.
		landscaper: #ArchitectureChoice
		// The admission policy that keeps a component's version from changing.
		immutability: {
			// The name of the policy and of its binding.
			policyName: *"mcp-architecture-immutability" | #DNSSubdomain
			// Whether to go without the policy. A change of version is then only a warning.
			disabled: *false | bool
			// Who writes the policy to the cluster. Changes are checked against it either way.
			owner: *"precast" | "operator"
		}
		// The ConfigMap that the operator reads.
		configMap: {
			// The ConfigMap's name.
			name: *"mcp-operator-config" | #DNSSubdomain
			// The file's shape: upstream for the operator's --config flag, flat for --arch-config.
			shape: *"upstream" | "flat"
			// The cluster that runs the operator, if it is not the one that holds the ManagedControlPlanes.
			cluster?: #Text
		}
	}
}

#ArchitectureChoice: {
	// The version of components whose ManagedControlPlane does not choose one.
	version: *"v1" | "v2"
	// Whether a label on a ManagedControlPlane may choose the version.
	allowOverride: *false | bool
}

// An openMCP control plane. It is deployed as written, and checked against the cluster's ArchitectureConfig.
#ManagedControlPlane: {
	// The API group and version.
	apiVersion!: "core.openmcp.cloud/v1alpha1"
	// The kind.
	kind!: "ManagedControlPlane"
	// The name, of at most 36 characters. The label <component>.architecture.openmcp.cloud/version chooses a version.
	metadata!: #Metadata
	// The control plane that is wanted.
	spec!: {
		// What the control plane consists of.
		components!: {
			// The API server. Every control plane has one.
			apiServer?: #ControlPlaneAPIServer
			// A Landscaper; an empty map asks for one.
			landscaper?: {
				// The deployers to install.
				deployers?: [...string]
			}
			// Crossplane.
			crossplane?: {
				// Its version.
				version!: string
				// The providers to install.
				providers?: [...{
					// The provider's name.
					name!: string
					// The provider's version.
					version!: string
				}]
			}
			// The BTP service operator.
			btpServiceOperator?: #ControlPlaneAddOn
			// The External Secrets Operator.
			externalSecretsOperator?: #ControlPlaneAddOn
			// Kyverno.
			kyverno?: #ControlPlaneAddOn
			// Flux.
			flux?: #ControlPlaneAddOn
		}
		// How users sign in.
		authentication?: {
			// Whether the landscape's own identity provider is accepted.
			enableSystemIdentityProvider?: bool
			// Further OpenID Connect providers.
			identityProviders?: [...#ControlPlaneIdentityProvider]
		}
		// Who may do what.
		authorization?: {
			// The roles, and who has them.
			roleBindings!: [...{
				// The role.
				role!: "admin" | "view"
				// Who has it.
				subjects!: [...{
					// The kind of subject.
					kind!: "ServiceAccount" | "User" | "Group"
					// The subject's name.
					name!: #Text
					// A ServiceAccount's namespace.
					namespace?: string
					// The subject's API group.
					apiGroup?: string
				}]
			}]
		}
		// Where the control plane should run. It cannot change once set.
		desiredRegion?: {
			// The continent.
			name?: "northamerica" | "southamerica" | "europe" | "asia" | "africa" | "australia"
			// The part of the continent.
			direction?: "north" | "east" | "south" | "west" | "central"
		}
		// Components whose resource is made, and then left alone.
		disabledComponents?: [..."APIServer" | "Landscaper" | "CloudOrchestrator" | "Authentication" | "Authorization"]
	}
}

#ControlPlaneAddOn: {
	// The version to install.
	version!: string
}

#ControlPlaneAPIServer: {
	// Whether the cluster has workers of its own: GardenerDedicated, the default, does. It cannot change.
	type?: "Gardener" | "GardenerDedicated"
	// Settings of the Gardener cluster. The v2 architecture drops them.
	gardener?: {
		// The Gardener region. It cannot change.
		region?: string
		// High availability. It cannot change once set.
		highAvailability?: {
			// The failure to survive.
			failureToleranceType!: "node" | "zone"
		}
		// Where audit logs go.
		auditLog?: {
			// The kind of audit log.
			type!: "standard"
			// The tenant at the audit log service.
			tenantID!: string
			// The audit log service.
			serviceURL!: string
			// The ConfigMap with the audit policy.
			policyRef!: {
				// Its name.
				name?: string
			}
			// The Secret with the service's credentials.
			secretRef!: {
				// Its name.
				name?: string
			}
		}
		// Encryption at rest.
		encryptionConfig?: {
			// The resources to encrypt besides Secrets.
			resources?: [...string]
		}
	}
}

#ControlPlaneIdentityProvider: {
	// The provider's name, which prefixes its users and groups.
	name!: =~"^[a-z]+$" & strings.MaxRunes(63) @hint("Use at most 63 lower-case letters.")
	// The issuer of its tokens.
	issuerURL!: string
	// The client that tokens are issued for.
	clientID!: string
	// The claim that holds the user's name.
	usernameClaim!: string
	// The claim that holds the user's groups.
	groupsClaim?: string
	// The certificates to trust, as PEM.
	caBundle?: string
	// The signing algorithms to accept.
	signingAlgs?: [...string]
	// Claims that a token must have, by name.
	requiredClaims?: [string]: string
	// What clients need in order to sign in.
	clientConfig?: {
		// Where the client's secret is.
		clientSecret?: {
			// The Secret's name.
			name!: string
			// The key in the Secret.
			key!: string
		}
		// Further settings, by name.
		extraConfig?: [string]: {
			// A single value.
			value?: string
			// Several values.
			values?: [...string]
		}
	}
}
