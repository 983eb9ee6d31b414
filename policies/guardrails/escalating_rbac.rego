# METADATA
# description: >-
#   A role grants escalate, or bind or impersonate without naming its targets, or a binding grants cluster-admin.
package guardrail.escalating_rbac

warn contains {
	"msg": sprintf("a rule grants %s, by which its holder can gain any other right", [concat(" and ", verbs)]),
	"resolution": "Remove the verb. To bind or impersonate, list the few roles or users under resourceNames.",
	"path": ["rules", i, "verbs"],
} if {
	input.apiVersion == "rbac.authorization.k8s.io/v1"
	input.kind in {"Role", "ClusterRole"}
	some i, rule in input.rules
	verbs := [verb | some verb in rule.verbs; escalates(verb, rule)]
	count(verbs) > 0
}

warn contains {
	"msg": "it binds cluster-admin, which allows everything",
	"resolution": "Bind a role that lists what is needed.",
	"path": "roleRef.name",
} if {
	input.apiVersion == "rbac.authorization.k8s.io/v1"
	input.kind in {"RoleBinding", "ClusterRoleBinding"}
	input.roleRef.kind == "ClusterRole"
	input.roleRef.name == "cluster-admin"
}

# Naming the roles does not contain escalate: its holder can write any rule into them.
escalates("escalate", _)

escalates(verb, rule) if {
	verb in {"bind", "impersonate"}
	not rule.resourceNames[0]
}
