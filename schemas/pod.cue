package schemas

#EnvVar: {
	// The variable's name.
	name!: =~"^[ -<>-~]+$" @hint("Use printable ASCII characters other than \"=\".")
	// The value. $(NAME) stands for an earlier variable.
	value?: string
	// Where to read the value from, instead.
	valueFrom?: {
		// A key of a ConfigMap in the pod's namespace.
		configMapKeyRef?: #KeySelector
		// A key of a Secret in the pod's namespace.
		secretKeyRef?: #KeySelector
		// A field of the pod.
		fieldRef?: #ObjectFieldSelector
		// A request or limit of a container.
		resourceFieldRef?: #ResourceFieldSelector
		// A key of an env file on an emptyDir volume.
		fileKeyRef?: #FileKeySelector
	}
}

#Key: =~"^[-._a-zA-Z0-9]{1,253}$" @hint("Use letters, digits, hyphens, underscores and dots.")

#KeySelector: {
	// The object's name.
	name!: #DNSSubdomain
	// The key to read.
	key!: #Key
	// Whether the pod may start without it.
	optional?: bool
}

#Resources: {
	// What the scheduler reserves, by resource name.
	requests?: [string]: #Quantity
	// The most that the container may use, by resource name.
	limits?: [string]: #Quantity
	// The pod's resource claims that the container uses.
	claims?: [...{
		// The name of an entry in the pod's resourceClaims.
		name!: #DNSLabel
		// One request of that claim; by default, all.
		request?: #DNSLabel
	}]
}

#VolumeMount: {
	// The volume's name.
	name!: #DNSLabel
	// Where the volume appears in the container.
	mountPath!: #Text
	// Whether writes are refused.
	readOnly?: bool
	// Whether mounts below this one are read-only too.
	recursiveReadOnly?: "Disabled" | "IfPossible" | "Enabled"
	// The part of the volume to mount.
	subPath?: string
	// Like subPath, with $(NAME) expanded.
	subPathExpr?: string
	// How mounts pass between host and container.
	mountPropagation?: "None" | "HostToContainer" | "Bidirectional"
}

#TopologySpreadConstraint: {
	// The greatest difference in pod count between two domains.
	maxSkew!: int32 & >=1
	// The node label whose values are the domains.
	topologyKey!: #Text
	// What to do with a pod that would break the constraint.
	whenUnsatisfiable!: "DoNotSchedule" | "ScheduleAnyway"
	// The pods that are counted.
	labelSelector?: #LabelSelector
	// Pod labels whose values narrow the count further.
	matchLabelKeys?: [...string]
	// The fewest domains to assume.
	minDomains?: int32 & >=1
	// Whether nodes that the pod's affinity rules out are counted.
	nodeAffinityPolicy?: "Honor" | "Ignore"
	// Whether nodes with taints that the pod does not tolerate are counted.
	nodeTaintsPolicy?: "Honor" | "Ignore"
}
