package schemas

import "strings"

#DNSLabel: =~"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$" & strings.MaxRunes(63) @hint("Use at most 63 lower-case letters, digits and hyphens, with no hyphen at either end.")

#DNSSubdomain: =~"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$" & strings.MaxRunes(253) @hint("Use lower-case letters, digits, hyphens and dots, with a letter or digit at each end of every part.")

#Text: strings.MinRunes(1) @hint("Give it a value, or remove the field.")

#Image: =~"^[^\\s]+$" @hint("Write an image reference, such as registry.example.com/team/name:1.2.")

#AbsolutePath: =~"^/" @hint("Write a path that starts with a slash.")

#Quantity: number & >=0 | =~"^[+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$" @hint("Write a Kubernetes quantity, such as 500m, 0.5 or 2Gi: a point for decimals, no comma, no space and no B.")

#CountOrPercent: int32 & >=0 | =~"^(100|[1-9]?[0-9])%$" @hint("Write a whole number without quotes, or a percentage such as \"50%\".")

#Metadata: {
	// The resource's name.
	name!: #DNSSubdomain
	// The resource's namespace; by default, the project's.
	namespace?: #DNSLabel
	// Labels, by key.
	labels?: [string]: string
	// Annotations, by key.
	annotations?: [string]: string
	// Accepted, as an exported resource may have them, and not used.
	finalizers?: [...string]
}

#LabelSelector: {
	// Labels that must all have these values.
	matchLabels?: [string]: string
	// Conditions on labels that must all hold.
	matchExpressions?: [...#LabelRequirement]
}

#LabelRequirement: {
	// The label's key.
	key!: #Text
	// How the label relates to the values.
	operator!: "In" | "NotIn" | "Exists" | "DoesNotExist"
	// The values, for In and NotIn.
	values?: [...string]
}
