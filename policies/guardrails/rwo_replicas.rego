# Each of input.objects is an outline: what the object refers to, and whether it means several pods.
package guardrail.rwo_replicas

cluster_warn contains {
	"msg": sprintf("several pods share the claim %q, which only one node can mount, so those on other nodes never start", [reference.name]),
	"resolution": "Run one replica, or give the claim the access mode ReadWriteMany.",
	"object": outline.object,
	"path": object.get(outline, "severalAt", reference.path),
} if {
	some claim in single_node_claims
	some outline in input.objects
	several_pods(outline)
	some reference in outline.references
	reference.kind == "PersistentVolumeClaim"
	claim == {"namespace": reference.namespace, "name": reference.name}
}

single_node_claims contains outline.object.metadata if {
	some outline in input.objects
	outline.accessModes[0]
	every mode in outline.accessModes {
		startswith(mode, "ReadWriteOnce")
	}
}

several_pods(outline) if outline.several

several_pods(outline) if [outline.object.kind, outline.object.metadata] in autoscaled

autoscaled contains [target.kind, {"namespace": target.namespace, "name": target.name}] if {
	some outline in input.objects
	outline.several
	outline.object.kind == "HorizontalPodAutoscaler"
	some target in outline.references
}
