# METADATA
# description: >-
#   An object names another, or a key of another, that the cluster's objects do not provide and spec.external.objects
#   does not list.
package guardrail.dangling_reference

provided := {[p.kind, p.namespace, p.name] | p := input.outlines[_].provides[_]}

missing contains [outline.object, reference] if {
	some outline in input.outlines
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
	some outline in input.outlines
	some reference in outline.references
	reference.key
	some target in keyed[[reference.kind, reference.namespace, reference.name]]
	not reference.key in target.keys
}

# A lookup in a partial rule would go through all the outlines again for each key.
keyed := keyed_targets

keyed_targets[[p.kind, p.namespace, p.name]] contains p if {
	p := input.outlines[_].provides[_]
	p.keys
}

external := {[e.kind, e.namespace, e.name] | some e in input.external}

declared(reference) if {
	some namespace in ["", reference.namespace]
	[reference.kind, namespace, reference.name] in external
}

always_present(reference) if [reference.kind, reference.name] in {
	["ServiceAccount", "default"],
	["ConfigMap", "kube-root-ca.crt"], ["ConfigMap", "openshift-service-ca.crt"],
	["Role", "extension-apiserver-authentication-reader"],
	["ClusterRole", "cluster-admin"], ["ClusterRole", "admin"], ["ClusterRole", "edit"], ["ClusterRole", "view"],
}

always_present(reference) if startswith(reference.name, "system:")
