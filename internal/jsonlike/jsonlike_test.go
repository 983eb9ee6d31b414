package jsonlike

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

func TestAgreesWithKubernetesOnEveryBuiltInKind(t *testing.T) {
	compared := 0
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		for seed := range int64(2) {
			typed := reflect.New(goType).Interface()
			fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(seed), scheme.Codecs).Fill(typed)
			// Some random values, such as a raw extension's bytes, are not JSON at all.
			if _, err := json.Marshal(typed); err != nil {
				continue
			}
			want, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
			require.NoError(t, err, gvk)
			got, err := Of(typed)
			require.NoError(t, err, gvk)
			require.Equal(t, want, got, gvk)

			reference, decoded := reflect.New(goType).Interface(), reflect.New(goType).Interface()
			if Fits(want, decoded) {
				require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(want, reference), gvk)
				require.Equal(t, reference, decoded, gvk)
				compared++
			}
		}
	}
	require.Greater(t, compared, 500)
}

func TestWhatDoesNotFit(t *testing.T) {
	for _, content := range []map[string]any{
		{"name": "a", "unknown": "b"},
		{"name": int64(1)},
		{"stdin": "true"},
		{"args": "a"},
		{"ports": []any{map[string]any{"containerPort": int64(1) << 40}}},
		{"resources": "a"},
		{"resources": map[string]any{"limits": map[string]any{"cpu": "0,5"}}},
	} {
		var container corev1.Container
		require.False(t, Fits(content, &container), content)
		require.Zero(t, container)
	}
	var container corev1.Container
	require.NoError(t, Into(map[string]any{"name": "a", "unknown": "b"}, &container))
	require.Equal(t, "a", container.Name)
}
