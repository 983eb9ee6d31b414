package guardrail

import "github.com/precast-run/precast/internal/core/object"

// excerptOf returns the names of the guardrails that can concern an object on
// its own, and the fields that they read, each in its place.
func excerptOf(o *object.Object) (excerpt map[string]any, guardrails []string) {
	if keys := object.PodSpecKeys(o.ID); keys != nil {
		spec := object.Map(o.Content, keys...)
		kept := pick(spec, "hostNetwork", "hostPID", "hostIPC")
		kept["volumes"] = pickFromEach(object.List(spec, "volumes"), "hostPath")
		for _, list := range containerLists {
			kept[list] = pickFromEach(object.List(spec, list), "image", "securityContext")
		}
		return object.Set(pick(o.Content, "kind"), kept, keys...), []string{"floating-tag", "privileged-pod"}
	}
	switch {
	case o.Group == "" && o.Kind == "Secret":
		return pick(o.Content, "kind", "data", "stringData", "sops"), []string{"plaintext-secret"}
	case o.Group == "rbac.authorization.k8s.io":
		return pick(o.Content, "kind", "rules", "roleRef"), []string{"wildcard-rbac", "escalating-rbac"}
	}
	return nil, nil
}

var containerLists = []string{"initContainers", "containers"}

func pick(content any, keys ...string) map[string]any {
	picked := make(map[string]any, len(keys))
	for _, key := range keys {
		if value := object.Get(content, key); value != nil {
			picked[key] = value
		}
	}
	return picked
}

func pickFromEach(items []any, keys ...string) []any {
	picked := make([]any, len(items))
	for i, item := range items {
		picked[i] = pick(item, keys...)
	}
	return picked
}
