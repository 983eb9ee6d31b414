package guardrail.escalating_rbac_test

import data.guardrail.escalating_rbac

warnings(candidate) := count(results) if results := escalating_rbac.warn with input as candidate

role(rule) := {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": [rule]}

binding(name) := {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "roleRef": {"kind": "ClusterRole", "name": name}}

test_verb[verb] if {
	some verb in ["escalate", "bind", "impersonate"]
	warnings(role({"verbs": ["get", verb]})) == 1
}

test_bind_of_named_roles if warnings(role({"verbs": ["bind"], "resourceNames": ["view"]})) == 0

test_escalate_of_named_roles if warnings(role({"verbs": ["escalate"], "resourceNames": ["view"]})) == 1

test_ordinary_verbs if warnings(role({"verbs": ["get", "create"]})) == 0

test_cluster_admin if warnings(binding("cluster-admin")) == 1

test_other_binding if warnings(binding("view")) == 0
