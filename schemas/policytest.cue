package schemas

import "list"

// A suite of tests for admission policies, which `precast policy test` runs.
#PolicyTest: {
	// The API group and version.
	apiVersion!: "precast.run/v1alpha1"
	// The kind.
	kind!: "PolicyTest"
	// What the suite is called.
	metadata!: {
		// The suite's name.
		name!: #DNSSubdomain
	}
	// A cluster, and the requests that are made of it.
	spec!: {
		// The cluster's version of Kubernetes; by default 1.34.
		kubernetes?: =~"^v?1\\.[1-9][0-9](\\.[0-9]+)?$" @hint("Write the version in quotes, such as \"1.34\".")
		// What the cluster holds: files, folders and objects. Its policies, bindings, params, Namespaces, CRDs and RBAC count.
		cluster!: [...#PolicyTestObject] & list.MinItems(1)
		// Kinds whose CRD is not at hand.
		kinds?: [...{
			// The API group.
			group!: #DNSSubdomain
			// The kind.
			kind!: #Text
			// The plural resource name.
			plural!: #DNSLabel
			// Whether its objects live in a namespace.
			scope!: "Namespaced" | "Cluster"
		}]
		// The tests.
		tests!: [...#PolicyTestCase] & list.MinItems(1)
	}
}

// An object, or the path of a file, relative to the suite.
#PolicyTestObject: _

#PolicyTestCase: {
	// What the test shows.
	name!: #Text
	// Runs the test once for each combination of the axes' values. An axis is a list of scalars, or a map from labels to values. ${axis} stands for the value.
	matrix?: {...}
	// The object that is sent, or the path of a file that holds it.
	object?: #PolicyTestObject
	// The object that the cluster has stored, or the path of a file that holds it.
	oldObject?: #PolicyTestObject
	// Merged into the object; when there is none, into a copy of the old object.
	patch?: _
	// Merged into the old object.
	oldPatch?: _
	// By default CREATE for an object, DELETE for an old object, and UPDATE for both.
	operation?: "CREATE" | "UPDATE" | "DELETE" | "CONNECT"
	// The subresource, such as status. A Scale, an Eviction or the options of a CONNECT imply theirs.
	subresource?: #Text
	// Who makes the request.
	user?: {
		// The user's name; by default precast.
		name?: #Text
		// The user's UID.
		uid?: #Text
		// The user's groups, to which those that a server implies are added.
		groups?: [...#Text]
		// What else the authenticator says of the user.
		extra?: [string]: [...string]
	}
	// What must happen.
	expect!: #PolicyTestExpectation
	// Other expectations for some combinations of the matrix. The first that fits wins.
	except?: [...{
		// The label, or a list of labels, that each named axis must have.
		when!: {...}
		// What must happen then.
		expect!: #PolicyTestExpectation
	}]
}

#PolicyTestExpectation: {
	// The verdict. allow needs a policy that matches; unmatched means that none does.
	verdict!: "allow" | "deny" | "invalid" | "unmatched"
	// The policy that denies.
	policy?: #Text
	// The binding through which it denies.
	binding?: #Text
	// The whole message of the first denial, or of one of the reasons why the object is invalid.
	message?: #Text
	// A part of that message.
	messageContains?: #Text
	// The reason of the first denial.
	reason?: "Invalid" | "Forbidden" | "RequestEntityTooLarge"
	// The messages of all warnings, in any order; by default there must be none.
	warnings?: [...string]
	// The messages of all failures under the Audit action, in any order; by default they are not checked.
	audits?: [...string]
	// All audit annotations, by "policy/key"; by default they are not checked.
	auditAnnotations?: [string]: string
	// Fields that the object must have once it is admitted, mutations included. A list must have these items and no others, and null stands for an absent field.
	object?: #PolicyTestObject
}
