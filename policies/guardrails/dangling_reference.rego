# Each of input.objects is an outline: what the object refers to, and what it provides.
package guardrail.dangling_reference

provided := {[p.kind, p.namespace, p.name] | p := input.objects[_].provides[_]}

missing contains [outline.object, reference] if {
	some outline in input.objects
	some reference in outline.references
	not [reference.kind, reference.namespace, reference.name] in provided
	not always_present(reference)
	not declared(reference)
}

cluster_warn contains {
	"msg": sprintf("it refers to the %s %q, which is not among the cluster's objects", [reference.kind, reference.name]),
	"resolution": sprintf("Correct the name or add the %s. If something else creates it, list it under spec.external.objects in precast.yaml.", [reference.kind]),
	"object": referrer,
	"path": reference.path,
} if {
	some [referrer, reference] in missing
}

cluster_warn contains {
	"msg": sprintf("it reads the key %q, which the %s %q does not have", [reference.key, reference.kind, reference.name]),
	"resolution": sprintf("Add the key, or use one of: %s.", [concat(", ", target.keys)]),
	"object": outline.object,
	"path": reference.path,
} if {
	some outline in input.objects
	some reference in outline.references
	reference.key
	some target in keyed[[reference.kind, reference.namespace, reference.name]]
	not reference.key in target.keys
}

keyed[[p.kind, p.namespace, p.name]] contains p if {
	p := input.objects[_].provides[_]
	p.keys
}

declared(reference) if {
	some external in input.external
	external.name == reference.name
	external.kind == reference.kind
	external.namespace in {"", reference.namespace}
}

always_present(reference) if [reference.kind, reference.name] in {
	["ServiceAccount", "default"],
	["ConfigMap", "kube-root-ca.crt"], ["ConfigMap", "openshift-service-ca.crt"],
	["Role", "extension-apiserver-authentication-reader"],
	["ClusterRole", "cluster-admin"], ["ClusterRole", "admin"], ["ClusterRole", "edit"], ["ClusterRole", "view"],
}

always_present(reference) if startswith(reference.name, "system:")
