# METADATA
# description: >-
#   A pod can take over its node: it is privileged, adds a capability such as SYS_ADMIN, shares a host namespace or
#   mounts a host path.
package guardrail.privileged_pod

import data.guardrail.pod

warn contains result("a container is privileged, which is root on the node", container.path, ["securityContext", "privileged"]) if {
	some container in pod.containers
	container.spec.securityContext.privileged == true
}

warn contains result(sprintf("a container adds the capability %s", [name]), container.path, ["securityContext", "capabilities", "add", i]) if {
	some container in pod.containers
	some i, name in container.spec.securityContext.capabilities.add
	trim_prefix(upper(name), "CAP_") in {"ALL", "SYS_ADMIN", "SYS_MODULE", "SYS_PTRACE", "SYS_RAWIO", "NET_ADMIN", "BPF"}
}

warn contains result(sprintf("the pod shares a namespace with its node (%s)", [field]), pod.path, [field]) if {
	some field in ["hostNetwork", "hostPID", "hostIPC"]
	pod.spec[field] == true
}

warn contains result("the pod mounts a folder of its node", pod.path, ["volumes", i, "hostPath"]) if {
	some i
	pod.spec.volumes[i].hostPath
}

result(msg, parent, field) := {
	"msg": msg,
	"resolution": "Remove the setting, unless the pod's job is to manage the node.",
	"path": array.concat(parent, field),
}
