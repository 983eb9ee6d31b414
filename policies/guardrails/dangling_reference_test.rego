package guardrail.dangling_reference_test

import data.guardrail.dangling_reference

token := {"kind": "Secret", "namespace": "ai", "name": "token"}

warnings(reference, provides, external) := [r.msg | some r in results] if {
	referrer := {"object": {}, "references": [object.union(reference, {"path": "spec"})]}
	results := dangling_reference.cluster_warn with input as {"outlines": [referrer, {"provides": provides}], "external": external}
}

test_missing if warnings(token, [], []) == [`it refers to the Secret "token", which is not among the cluster's objects`]

test_provided if warnings(token, [token], []) == []

test_provided_elsewhere[field] if {
	some field in ["kind", "namespace", "name"]
	other := object.union(token, {field: "other"})
	count(warnings(token, [other], [other])) == 1
}

test_external[namespace] if {
	some namespace in ["", "ai"]
	warnings(token, [], [object.union(token, {"namespace": namespace})]) == []
}

test_made_by_kubernetes[name] if {
	some name in ["view", "system:auth-delegator"]
	warnings({"kind": "ClusterRole", "namespace": "", "name": name}, [], []) == []
}

test_keys if {
	reader := object.union(token, {"key": "a"})
	warnings(reader, [object.union(token, {"keys": ["b"]})], []) == [`it reads the key "a", which the Secret "token" does not have`]
	warnings(reader, [object.union(token, {"keys": ["a"]})], []) == []
	warnings(reader, [token], []) == []
}
