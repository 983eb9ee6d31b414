package guardrail.wildcard_rbac_test

import data.guardrail.wildcard_rbac

narrow := {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}

paths(rules) := [r.path | some r in results] if results := wildcard_rbac.warn with input as {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "rules": rules}

test_wildcard[field] if {
	some field in ["apiGroups", "resources", "verbs"]
	paths([narrow, object.union(narrow, {field: ["*"]})]) == [["rules", 1, field]]
}

test_one_warning_for_each_rule if count(paths([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}])) == 1

test_narrow_rule if paths([narrow]) == []
