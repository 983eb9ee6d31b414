package jsonlike

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

func TestAgreesWithKubernetesOnEveryBuiltInKind(t *testing.T) {
	compared := 0
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		for seed := range int64(3) {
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
			compared++
		}
	}
	require.Greater(t, compared, 1000)
}
