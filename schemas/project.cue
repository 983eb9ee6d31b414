package schemas

import "list"

// The project file, precast.yaml: which apps go to which clusters.
#Project: {
	// The API group and version.
	apiVersion!: "precast.run/v1alpha1"
	// The kind.
	kind!: "Project"
	// What the project is called.
	metadata: {
		// The project's name.
		name: *"precast" | #DNSLabel
		// Labels, for your own tools.
		labels?: [string]: string
		// Annotations, for your own tools.
		annotations?: [string]: string
	}
	// The fleet and its apps.
	spec!: {
		// The namespace of namespaced inputs that name none.
		namespace: *"default" | #DNSLabel
		// Files of the kinds Cluster and App, which add to the lists here. An item is a path or a glob, or has one under files.
		include?: [...#Include]
		// Values for every app that has values.
		values?: {...}
		// Images by distribution name. They add to, or re-point, the built-in names.
		distributions?: [string]: #Image
		// The in-cluster agent.
		agent?: {
			// The agent's image. Required once anything needs the agent.
			image?: #Image
		}
		// Where the output goes, relative to the project.
		output: {
			// The folder for Kustomize bases and overlays.
			overlays: *"overlays" | #Text
			// The folder for each cluster's golden file.
			golden: *"golden" | #Text
			// Whether a cluster has one golden file, or a folder with one for each app.
			layout: *"clusters" | "apps"
		}
		// The versions of precast that may render the project, such as ">=0.1".
		requiredVersion?: #Text
		// The GitOps tool that applies the output. Absent means none.
		delivery?: #Delivery
		// Files, folders or globs of policies, params, CRDs and Rego to check against. They are not deployed.
		policies?: [...(#Text | #PolicyEntry)]
		// Files, folders or URLs of CRDs and JSON Schemas, for the kinds whose CRDs the project does not deploy.
		schemas?: [...#Text]
		// Who applies the output, as admission policies see it.
		admission?: {
			// The user's name.
			user?: string
			// The user's groups.
			groups?: [...string]
		}
		// What the clusters have and this repository does not.
		external?: {
			// Kinds whose CRD is installed by something else.
			kinds?: [...{
				// The API group.
				group!: #DNSSubdomain
				// The kind.
				kind!: #Text
				// The plural resource name.
				plural!: #DNSLabel
				// Whether its objects live in a namespace.
				scope!: "Namespaced" | "Cluster"
				// The versions that charts are told the clusters serve; by default v1, v1beta1 and v1alpha1.
				versions?: [...#DNSLabel]
			}]
			// Objects that may be referred to without being rendered.
			objects?: [...{
				// The object's kind.
				kind!: #Text
				// The object's name.
				name!: #Text
				// The object's namespace; absent means any.
				namespace?: #DNSLabel
			}]
		}
		// Policy findings to let pass.
		waivers?: [...{
			// The finding's rule.
			rule!: #Text
			// Kind/name or Kind/namespace/name; absent means any object.
			object?: =~"^[^/]+/[^/]+(/[^/]+)?$" @hint("Write Kind/name or Kind/namespace/name.")
			// Where the waiver holds; absent means everywhere.
			clusters?: #ClusterSelector
			// Why the finding is acceptable.
			reason!: =~"[^\\s]" @hint("Say why the finding is acceptable.")
		}]
		// The clusters of the fleet.
		clusters?: [...#Cluster]
		// The apps, each of which gets one base.
		apps?: [...#App]
	}
}

#Include: #Text | {
	// A path or a glob.
	files!: #Text
	// The only namespaces that these files' apps may fill; * matches any characters. The files may then define no cluster.
	namespaces?: [...=~"^[a-z0-9*-]+$"] & list.MinItems(1)
}

// A cluster in a file of its own, which spec.include names.
#ClusterFile: {
	// The API group and version.
	apiVersion!: "precast.run/v1alpha1"
	// The kind.
	kind!: "Cluster"
	// What the cluster is called.
	metadata!: {
		// The cluster's name, which also names its folder and its golden file.
		name!: #DNSSubdomain & =~"^.{1,63}$" @hint("Use at most 63 lower-case letters, digits, hyphens and dots, with a letter or digit at each end.")
		// Labels for selectors to match.
		labels?: [string]: string
		// Annotations, for your own tools.
		annotations?: [string]: string
	}
	// What is known of the cluster.
	spec?: #ClusterSpec
}

// An app in a file of its own, which spec.include names. Its paths are relative to that file.
#AppFile: {
	// The API group and version.
	apiVersion!: "precast.run/v1alpha1"
	// The kind.
	kind!: "App"
	// What the app is called.
	metadata!: {
		// The app's name, which also names its folders.
		name!: #DNSLabel
		// Labels, for your own tools.
		labels?: [string]: string
		// Annotations, for your own tools.
		annotations?: [string]: string
	}
	// What the app holds, and where it goes.
	spec!: #AppSpec
}

#Cluster: {
	// The cluster's name, which also names its folder and its golden file.
	name!: #DNSSubdomain & =~"^.{1,63}$" @hint("Use at most 63 lower-case letters, digits, hyphens and dots, with a letter or digit at each end.")
	// Labels for selectors to match.
	labels?: [string]: string
	#ClusterSpec
}

#ClusterSpec: {
	// Paths that someone has applied by hand once: Flux's entry folder, or Argo CD's root Application. The cluster gets what they lead to, and has no apps and no generated files.
	follow?: [...#Text] & list.MinItems(1)
	// The URL by which followed Argo CD Applications name the cluster, if no cluster Secret in the repository says so.
	server?: #Text
	// Values for the apps on the cluster, over the project's and the apps' own.
	values?: {...}
	// The flavour of Kubernetes; by default what the lock records, or else kubernetes.
	platform?: "kubernetes" | "openshift"
	// The Kubernetes version; by default what the lock records, or else 1.34.
	kubernetes?: =~"^v?1\\.[0-9]{2}(\\.[0-9]+)?$" @hint("Write the version in quotes, such as \"1.34\".")
	// The feature gates that the API server sets, such as {HPAScaleToZero: true}.
	featureGates?: [string]: bool
	// The cluster's ingress domain, such as apps.eu-1.example.com.
	domain?: #DNSSubdomain
	// Replacements for the start of image references, by registry or repository. The longest match wins; tags and digests stay.
	imageMirrors?: {
		[string]: =~"^[a-zA-Z0-9][-a-zA-Z0-9.]*(:[0-9]+)?(/[a-z0-9][-a-z0-9._]*)*/?$" @hint("Write a registry with an optional path, and no scheme, such as mirror.example.com/quay.")
	}
}

#ClusterSelector: {
	// Clusters by name.
	names?: [...#Text]
	#LabelSelector
}

#App: {
	// The app's name, which also names its folders.
	name!: #DNSLabel
	#AppSpec
}

#Input: #Text | {
	// The folder of a kustomization, which is built as `kustomize build` would.
	kustomize!: #Text
}

#AppSpec: {
	// Files, folders or globs of YAML, JSON or CUE, and kustomizations.
	inputs!: [...#Input] & list.MinItems(1)
	// The namespace of the app's inputs that name none, in place of the project's.
	namespace?: #DNSLabel
	// Defaults for references such as ${values.replicas}. The field itself, even as {}, turns references on.
	values?: {...}
	// The apps that the delivery tool syncs before this one.
	dependsOn?: [...#Text]
	// Whether workloads restart when a ConfigMap or a Secret that they use changes.
	restartOnConfigChange?: bool
	// The clusters that get the app; absent means all.
	clusters?: #ClusterSelector
	// Changes for some clusters, applied in order.
	overrides?: [...#Override]
	// Changes to generated objects, for what an input has no field for.
	patches?: [...#Patch]
	// Folders of hand-written Kustomize components. They affect this app alone.
	components?: [...#Text]
}

#Override: {
	// The clusters that it applies to; absent means all of the app's.
	clusters?: #ClusterSelector
	// The inputs that the patch applies to; absent means the app's only input.
	target?: #Target
	// Merged into the input before validation: maps merge, null deletes, and lists merge by name, providerId or mountPath.
	patch?: {...}
	// More inputs. One with the kind, namespace and name of an earlier input replaces it.
	inputs?: [...#Input]
	// Values, over the cluster's.
	values?: {...}
	// Images by distribution name, over the project's.
	distributions?: [string]: #Image
	// More patches, after the app's own.
	patches?: [...#Patch]
	// More components, after the app's own.
	components?: [...#Text]
}

#Patch: {
	// The generated objects to change. It must match something.
	target!: #Target
	// Merged into each object, by the rules of an override's patch.
	patch!: {...}
}

#Target: {
	// The kind.
	kind!: #Text
	// The name; absent means every object of the kind.
	name?: #Text
	// The namespace; absent means any.
	namespace?: #Text
	// The API group; absent means any.
	group?: string
}

// Policies with the settings of conftest's flags.
#PolicyEntry: {
	// A file, folder or glob of policies.
	path?: #Text
	// A file, folder or glob of YAML and JSON, which all Rego reads under data.
	data?: #Text
	// Whether the Rego at path gets all of a cluster's objects at once.
	combine?: bool
}
