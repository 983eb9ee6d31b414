package schemas

// The ConfigMap that configures `precast fn`, less its distribution.NAME keys.
#FunctionConfig: {
	// The settings.
	data?: {
		@refuse("distribution distributions", "Write distribution.NAME, with the image as its value.")

		// The namespace of inputs that name none.
		namespace?: #DNSLabel
		// The flavour of Kubernetes.
		platform?: "kubernetes" | "openshift"
		// The Kubernetes version.
		kubernetes?: =~"^1\\.[0-9]{2}$" @hint("Write the minor version in quotes, such as \"1.34\".")
		// The cluster's ingress domain.
		domain?: #DNSSubdomain
		// The image of the in-cluster agent.
		agentImage?: #Image
		// The lock file.
		lock?: #Text
	}
}

// The distribution.NAME keys of that ConfigMap.
#FunctionDistributions: {
	// Images, by key.
	data?: [string]: #Image
}
