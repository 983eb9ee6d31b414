package admission_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/core/apply"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/testing/testenv"
)

var breakages = flag.Int("breakages", 3000, "how many broken objects to send to precast and to a server")

// knownDifferences match what the one side that refuses says. docs/reference/admission.md lists them.
var knownDifferences = map[string]*regexp.Regexp{
	"an account or a class that the cluster may have": regexp.MustCompile(
		`error looking up service account|no PriorityClass with name|RuntimeClass ".*" not found`),
	"a number that an update wraps around": regexp.MustCompile(`does not fit in 32 bits`),
	"whether a claim's class lets it grow": regexp.MustCompile(
		`only dynamically provisioned pvc can be resized`),
	"the cluster's addresses and their families": regexp.MustCompile(
		`failed to allocate IP|not configured on this cluster|not configured for dual-stack`),
}

// TestBrokenObjectsGetAServersVerdict breaks valid objects in one field, and applies each both
// offline and to a real server.
func TestBrokenObjectsGetAServersVerdict(t *testing.T) {
	server := testenv.Start(t, testenv.WithDefaultPlugins, func(env *envtest.Environment) {
		env.ControlPlane.GetAPIServer().Configure().Set("service-cluster-ip-range", "10.96.0.0/16").
			Set("feature-gates", "MutatingAdmissionPolicy=true").Set("runtime-config",
			"admissionregistration.k8s.io/v1beta1=true")
	})
	class := parse(t,
		"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: a, "+
			"allowVolumeExpansion: true}")
	require.NoError(t, server.Apply(t.Context(), class.Content()))
	patterns := slices.Concat(parseFile(t, "testdata/random.yaml")[0].Elements("objects"),
		parseFile(t, "testdata/every_kind.yaml")[0].Elements("objects"))
	cluster, _ := admission.NewEngine().Cluster(admission.Config{})
	counts := map[string]int{}
	for i, pattern := range patterns {
		t.Run(pattern.Text("kind"), func(t *testing.T) {
			b := &breaker{
				T: t, server: server, cluster: cluster, random: seeded(1000 + i), pattern: pattern,
				namespace: fmt.Sprint("broken-", i), counts: counts,
			}
			for _, text := range []string{
				"{apiVersion: v1, kind: Namespace, metadata: {name: %s}}",
				"{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: %s}}",
			} {
				require.NoError(t, server.Apply(t.Context(), parse(t, text, b.namespace).Content()))
			}
			b.run((*breakages + i) / len(patterns))
		})
	}
	t.Logf("of %d objects: %v", *breakages, counts)
	assert.Greater(t, counts["both refuse"], *breakages/4)
	assert.Greater(t, counts["both accept"], *breakages/8)
}

type breaker struct {
	*testing.T
	server    *testenv.Server
	cluster   *admission.Cluster
	random    *rand.Rand
	pattern   *document.Node
	namespace string
	counts    map[string]int
}

func (b *breaker) valid(name string) fields {
	content := draw(b.random, b.pattern).(fields)
	delete(content, "status")
	metadata := fields{"name": cmp.Or(object.Text(content, "metadata", "name"), name), "labels": fields{"team": "a"}}
	if kind, _ := catalog.Builtin().Lookup(object.IDOf(content).Group, b.pattern.Text("kind")); kind.Namespaced {
		metadata["namespace"] = b.namespace
	}
	return object.Set(content, metadata, "metadata")
}

// run sends new objects, and then changes to stored ones.
func (b *breaker) run(count int) {
	for range count - count/2 {
		b.compare(b.broken(b.valid(b.namespace+"-new")), nil)
	}
	var old fields
	for i := range count / 2 {
		// Some kinds have one possible name, or act on later objects.
		isStoredOnce := b.pattern.Get("metadata") != nil || object.IDOf(old).Namespace == "" ||
			old["kind"] == "LimitRange"
		if old == nil || i%4 == 0 && !isStoredOnce {
			old = b.store(b.valid(fmt.Sprint(b.namespace, "-", i)), old)
		}
		changed := b.broken(old)
		if b.random.IntN(2) == 0 {
			changed = b.graft(old, b.valid("")).(fields)
		}
		for _, key := range []string{"name", "namespace"} {
			if value := object.Get(old, "metadata", key); value != nil {
				changed = object.Set(changed, value, "metadata", key)
			}
		}
		b.compare(changed, old)
	}
}

// store also does what controllers would have done by the next render.
func (b *breaker) store(content, replaced fields) fields {
	if replaced != nil {
		require.NoError(b, b.server.Client.Delete(b.Context(), &unstructured.Unstructured{Object: replaced}))
	}
	require.NoError(b, b.server.Apply(b.Context(), content), "%v", content)
	stored := (&unstructured.Unstructured{Object: content}).DeepCopy()
	switch content["kind"] {
	case "PersistentVolumeClaim":
		status, err := json.Marshal(fields{
			"status": fields{"phase": "Bound", "capacity": object.Get(content, "spec", "resources", "requests")},
		})
		require.NoError(b, err)
		require.NoError(b,
			b.server.Client.Status().Patch(b.Context(), stored, client.RawPatch(types.MergePatchType, status)))
	case "CustomResourceDefinition":
		require.Eventually(b, func() bool {
			err := b.server.Client.Get(b.Context(), client.ObjectKeyFromObject(stored), stored)
			return err == nil && strings.Contains(fmt.Sprint(stored.Object["status"]), "InitialNamesAccepted")
		}, time.Minute, 20*time.Millisecond)
	}
	return content
}

func (b *breaker) compare(content, old fields) {
	request := admission.Request{Object: object.New(content, nil), Apply: apply.ServerSide, AlwaysValidate: true}
	if old != nil {
		request.Old = object.New(old, nil)
	}
	result, err := b.cluster.Admit(b.Context(), request)
	require.NoError(b, err)
	require.False(b, result.InvalidOld, "%v", result.Problems)
	refusal := b.server.Apply(b.Context(), content, client.DryRunAll)
	if refused := result.Verdict != admission.Allow; refused == (refusal != nil) {
		b.counts[map[bool]string{true: "both refuse", false: "both accept"}[refused]]++
		return
	}
	var messages []string
	for _, problem := range result.Problems {
		messages = append(messages, problem.Message)
	}
	for name, message := range knownDifferences {
		if message.MatchString(fmt.Sprint(refusal, messages)) {
			b.counts[name]++
			return
		}
	}
	b.counts["unexplained"]++
	b.Errorf("the server says: %v\nprecast says: %v\nobject: %s\nold: %s", refusal, messages,
		finding.Show(content), finding.Show(old))
}

// broken returns content with a mistake in one field. The object's kind, name and namespace stay usable in a URL.
func (b *breaker) broken(content fields) fields {
	var paths [][]any
	var walk func(value any, path []any)
	walk = func(value any, path []any) {
		paths = append(paths, path)
		for _, key := range slices.Sorted(maps.Keys(object.Map(value))) {
			if len(path) > 0 && key != "namespace" || len(path) == 0 && key != "apiVersion" && key != "kind" {
				walk(object.Get(value, key), append(slices.Clip(path), key))
			}
		}
		for i, item := range object.List(value) {
			walk(item, append(slices.Clip(path), i))
		}
	}
	walk(content, nil)
	paths = slices.DeleteFunc(paths, func(path []any) bool {
		return len(path) == 0 || len(path) == 1 && path[0] == "metadata"
	})
	path := paths[b.random.IntN(len(paths))]
	if len(path) == 2 && path[0] == "metadata" && path[1] == "name" {
		return object.Set(content, b.pick("Upper", "under_score", "dotted.name", "1digit", "a:b",
			strings.Repeat("a", 60), strings.Repeat("a", 64)), "metadata", "name")
	}
	return replaceAt(content, path, b.mistake).(fields)
}

func (b *breaker) pick(choices ...any) any {
	return choices[b.random.IntN(len(choices))]
}

// mistake returns nil to remove the value.
func (b *breaker) mistake(value any) any {
	switch v := value.(type) {
	case string:
		return b.pick(nil, nil, "", strings.ToLower(v), strings.ToUpper(v), v+"x", v+"/", " "+v, "Not Valid!", "-",
			strings.Repeat("a", 64), strings.Repeat("a", 254), int64(1))
	case int64:
		return b.pick(nil, int64(-1), int64(0), v+1, int64(70000), int64(1)<<31, "many", "150%")
	case bool:
		return b.pick(nil, !v, !v, "yes")
	case []any:
		return b.pick(nil, []any{}, slices.Concat(v, v), slices.Concat(v, v))
	case fields:
		return b.pick(nil, nil, fields{}, object.Set(v, "a", "no such/key"))
	}
	return b.pick(nil, "a")
}

func replaceAt(value any, path []any, replace func(any) any) any {
	if len(path) == 0 {
		return replace(value)
	}
	if i, isIndex := path[0].(int); isIndex {
		items := slices.Clone(value.([]any))
		items[i] = replaceAt(items[i], path[1:], replace)
		return slices.DeleteFunc(items, func(item any) bool { return item == nil })
	}
	key := path[0].(string)
	entries := object.Set(value.(fields), replaceAt(object.Get(value, key), path[1:], replace), key)
	if entries[key] == nil {
		delete(entries, key)
	}
	return entries
}

// graft returns value with one of the fields in which another valid object differs.
func (b *breaker) graft(value, other any) any {
	entries, others := object.Map(value), object.Map(other)
	var keys []string
	for key := range sets.KeySet(entries).Union(sets.KeySet(others)) {
		if key != "metadata" && !object.Equal(entries[key], others[key]) {
			keys = append(keys, key)
		}
	}
	switch slices.Sort(keys); {
	case entries == nil || others == nil:
		return other
	case len(keys) == 0:
		return value
	}
	key := keys[b.random.IntN(len(keys))]
	return replaceAt(entries, []any{key}, func(child any) any { return b.graft(child, others[key]) })
}
