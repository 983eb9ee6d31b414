package guardrail.privileged_pod_test

import data.guardrail.privileged_pod

fields(spec) := {array.slice(r.path, 3, 10) | some r in results} if {
	results := privileged_pod.warn with input as {"apiVersion": "apps/v1", "kind": "DaemonSet", "spec": {"template": {"spec": spec}}}
}

test_privileged_container if {
	fields({"initContainers": [{"securityContext": {"privileged": true}}]}) == {["initContainers", 0, "securityContext", "privileged"]}
}

test_capability if {
	spec := {"containers": [{"securityContext": {"capabilities": {"add": ["NET_BIND_SERVICE", "CAP_SYS_ADMIN"]}}}]}
	fields(spec) == {["containers", 0, "securityContext", "capabilities", "add", 1]}
}

test_host_namespaces if fields({"hostNetwork": true, "hostPID": true, "hostIPC": false}) == {["hostNetwork"], ["hostPID"]}

test_host_path if fields({"volumes": [{"emptyDir": {}}, {"hostPath": {"path": "/"}}]}) == {["volumes", 1, "hostPath"]}

test_ordinary_pod if fields({"containers": [{"securityContext": {"privileged": false, "capabilities": {"drop": ["ALL"]}}}]}) == set()
