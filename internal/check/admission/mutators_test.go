package admission

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/precast-run/precast/internal/core/object"
)

func TestMutationIsHeldOnlyToWhatItWrites(t *testing.T) {
	policies := map[string]string{
		"registry": `object.spec.containers.all(c, c.image.startsWith('registry.example.com/'))`,
		"limits":   `object.spec.containers.all(c, has(c.resources.limits))`,
		"rootless": `object.kind != 'Pod' || object.spec.securityContext.runAsNonRoot`,
		"team":     `'example.com/team' in object.metadata.labels`,
		"proxy":    `object.spec.containers.exists(c, c.name == 'log-proxy')`,
	}
	const (
		current = "{apiVersion: policies.kyverno.io/v1, metadata: {name: m}, kind: "
		older   = "{apiVersion: kyverno.io/v1, metadata: {name: m}, kind: ClusterPolicy, spec: {rules: ["
		assign  = "{apiVersion: mutations.gatekeeper.sh/v1, metadata: {name: m}, kind: Assign, spec: "
	)
	patch := func(expression string) string {
		return current + "MutatingPolicy, spec: {mutations: [{jsonPatch: {expression: '" + expression + "'}}]}}"
	}
	for mutation, averts := range map[string]string{
		patch(`Object{metadata: Object.metadata{labels: {"example.com/team": "limits"}}}`):              "team",
		patch(`object.kind == "Pod" ? [JSONPatch{op: "add", path: "/spec/dnsConfig", value: {}}] : []`): "",
		patch(`has(x) ? x.image : [JSONPatch{path: "/spec/containers/" + string(i) + "/resources"}]`):   "limits",
		patch(`[JSONPatch{op: "add", path: "/spec/imagePullSecrets", value: [{"name": "a"}]}]`):         "",
		patch(
			`[JSONPatch{path: "/spec/containers/-", value: {"name": "log-proxy", "image": "p"}}]`): "proxy registry",
		patch(
			`[JSONPatch{op: "remove", path: "/spec/containers/0"}]`): "limits proxy registry rootless team",
		current +
			"ImageValidatingPolicy, spec: {}}": "registry",
		current + "ImageValidatingPolicy, spec: {validationConfigurations: {mutateDigest: false}}}":          "",
		older + `{mutate: {patchStrategicMerge: {spec: {containers: [{(image): a, +(resources): {}}]}}}}]}}`: "limits",
		older +
			`{mutate: {foreach: [{list: x.image, patchesJson6902: "- path: /spec/securityContext"}]}}]}}`: "rootless",
		older + `{verifyImages: [{mutateDigest: false}]}]}}`:               "",
		assign + `{location: "spec.containers[name: *].imagePullPolicy"}}`: "",
		assign +
			`{location: "spec.containers[name: log-proxy]", parameters: {assign: {value: {image: p}}}}}`: "proxy registry",
	} {
		var content map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(mutation), &content), mutation)
		var got []string
		for _, m := range mutatorsOf(object.New(content, nil)) {
			for name, text := range policies {
				if m.maySetAFieldOf(strings.ToLower(text)) {
					got = append(got, name)
				}
			}
		}
		assert.ElementsMatch(t, strings.Fields(averts), got, mutation)
	}
}
