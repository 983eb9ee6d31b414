package llsd

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/finding"
)

// configMap is a ConfigMap among the inputs.
type configMap struct {
	ref generators.Ref
	corev1.ConfigMap
}

func configMapRef(namespace, name string) generators.Ref {
	return generators.Ref{Kind: "ConfigMap", Namespace: namespace, Name: name}
}

// findConfigMap looks in the namespace that the input names and then in the
// server's own, where `render -f --namespace` moves everything.
func (b *builder) findConfigMap(namespace, name string) *configMap {
	for _, ref := range []generators.Ref{configMapRef(cmp.Or(namespace, b.in.Namespace), name), configMapRef(b.in.Namespace, name)} {
		if in, ok := b.ctx.Input(ref); ok {
			found := &configMap{ref: ref}
			// A ConfigMap that does not decode is reported as an object of its own.
			_ = in.Decode(&found.ConfigMap)
			return found
		}
	}
	return nil
}

// findWanted is findConfigMap for the one that a field names, and says when it is not where the field says.
func (b *builder) findWanted(input, namespace, name string) *configMap {
	found := b.findConfigMap(namespace, name)
	if found != nil && namespace != "" && found.ref.Namespace != namespace {
		b.Warn("llsd/configmap-not-in-inputs", input+".configMapNamespace",
			fmt.Sprintf("the ConfigMap %s/%s is not among the inputs, so the one in %s is used", namespace, name, found.ref.Namespace),
			"Remove configMapNamespace, or add that ConfigMap to the inputs.")
	}
	return found
}

// file returns the content of a key, and the key's path in the ConfigMap.
func (c *configMap) file(key string) (content, path string, ok bool) {
	if text, ok := c.Data[key]; ok {
		return text, fieldpath.Child("data", key), true
	}
	data, ok := c.BinaryData[key]
	return string(data), fieldpath.Child("binaryData", key), ok
}

func (c *configMap) keys() []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(c.Data)), maps.Keys(c.BinaryData))
	slices.Sort(keys)
	return keys
}

// hash covers every key, as the whole ConfigMap is mounted.
func (c *configMap) hash() string {
	h := sha256.New()
	for _, key := range c.keys() {
		content, _, _ := c.file(key)
		_, _ = fmt.Fprintf(h, "%s\x00%d\x00%s", key, len(content), content)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// addConfigMap renders a ConfigMap of the server's own.
func (b *builder) addConfigMap(suffix string, data map[string]string, binary map[string][]byte, input string) *configMap {
	generated := &configMap{ConfigMap: corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: b.meta(b.in.Name + "-" + suffix),
		Data:       data,
		BinaryData: binary,
	}}
	generated.Labels["app.kubernetes.io/component"] = suffix
	b.Add(&generated.ConfigMap, from(input))
	return generated
}

// reportUnseen reports on a ConfigMap that the pod can only refer to by name.
func (b *builder) reportUnseen(input, namespace, name string) {
	own := configMapRef(b.in.Namespace, name)
	if b.ctx.IsExternal(own) {
		return
	}
	var others []string
	for _, in := range b.ctx.Inputs {
		if in.Kind == own.Kind && in.Namespace == own.Namespace {
			others = append(others, in.Name)
		}
	}
	message := fmt.Sprintf("the ConfigMap %s is not among the inputs, so it is not checked and a change to it restarts nothing", name)
	if namespace != "" && namespace != b.in.Namespace {
		message += fmt.Sprintf("\nA pod mounts only from its own namespace: it needs a copy in %s, and will not see the one in %s.",
			b.in.Namespace, namespace)
	}
	b.Warn("llsd/configmap-not-in-inputs", input+".configMapName", message,
		finding.DidYouMean(name, others)+"Add it to the inputs, or declare it under spec.external.objects in precast.yaml.")
}
