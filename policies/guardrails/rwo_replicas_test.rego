package guardrail.rwo_replicas_test

import data.guardrail.rwo_replicas

named(kind) := {"kind": kind, "metadata": {"namespace": "ai", "name": "chat"}}

to(kind) := [{"kind": kind, "namespace": "ai", "name": "chat", "path": "claimName"}]

paths(modes, deployment, others) := [r.path | some r in results] if {
	claim := {"object": named("PersistentVolumeClaim"), "accessModes": modes}
	workload := object.union({"object": named("Deployment"), "references": to("PersistentVolumeClaim")}, deployment)
	results := rwo_replicas.cluster_warn with input.outlines as array.concat([claim, workload], others)
}

several := {"several": true, "severalAt": "spec.replicas"}

test_several_replicas[mode] if {
	some mode in ["ReadWriteOnce", "ReadWriteOncePod"]
	paths([mode], several, []) == ["spec.replicas"]
}

test_one_replica if paths(["ReadWriteOnce"], {}, []) == []

test_shared_storage if paths(["ReadWriteOnce", "ReadWriteMany"], several, []) == []

test_autoscaled if {
	autoscaler := {"object": named("HorizontalPodAutoscaler"), "references": to("Deployment")}
	paths(["ReadWriteOnce"], {}, [object.union(autoscaler, {"several": true})]) == ["claimName"]
	paths(["ReadWriteOnce"], {}, [autoscaler]) == []
}
