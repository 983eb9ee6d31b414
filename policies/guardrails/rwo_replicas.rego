# METADATA
# description: >-
#   Several pods share a claim that only one node can mount. Those that land on other nodes never start.
package guardrail.rwo_replicas

cluster_warn contains {
	"msg": sprintf("several pods share the claim %q, which only one node can mount, so those on other nodes never start", [reference.name]),
	"resolution": "Run one replica, or give the claim the access mode ReadWriteMany.",
	"object": outline.object,
	"path": object.get(outline, "severalAt", reference.path),
} if {
	some outline in input.outlines
	several_pods(outline)
	some reference in outline.references
	reference.kind == "PersistentVolumeClaim"
	{"namespace": reference.namespace, "name": reference.name} in single_node_claims
}

single_node_claims := {outline.object.metadata |
	some outline in input.outlines
	outline.accessModes[0]
	every mode in outline.accessModes {
		startswith(mode, "ReadWriteOnce")
	}
}

several_pods(outline) if outline.several

several_pods(outline) if [outline.object.kind, outline.object.metadata] in autoscaled

autoscaled := {[target.kind, {"namespace": target.namespace, "name": target.name}] |
	some outline in input.outlines
	outline.several
	outline.object.kind == "HorizontalPodAutoscaler"
	some target in outline.references
}
