# METADATA
# description: >-
#   A role has "*" among its groups, resources or verbs.
package guardrail.wildcard_rbac

warn contains {
	"msg": sprintf("a rule has \"*\" in %s, which also grants whatever is added to the cluster later", [concat(" and ", fields)]),
	"resolution": "List the groups, resources and verbs that are needed.",
	"path": ["rules", i, fields[0]],
} if {
	input.apiVersion == "rbac.authorization.k8s.io/v1"
	input.kind in {"Role", "ClusterRole"}
	some i, rule in input.rules
	fields := [field | some field in ["apiGroups", "resources", "verbs"]; "*" in rule[field]]
	count(fields) > 0
}
