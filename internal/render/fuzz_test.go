package render

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/document"
	"github.com/precast-run/precast/internal/input"
	"github.com/precast-run/precast/internal/object"
	"github.com/precast-run/precast/internal/project"
)

// FuzzInputs takes any text from the loader through the generators. It must
// come out as findings that have a place, or as objects that read back whole.
func FuzzInputs(f *testing.F) {
	for _, name := range []string{"chat/llsd.yaml", "chat/config.yaml", "chat/prod/pull-secret.yaml", "maas/endpoint.yaml"} {
		data, err := os.ReadFile("../../examples/" + name)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Add([]byte(`{apiVersion: v1, kind: List, items: [{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, subjects: [{kind: ServiceAccount}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		cluster := generators.Cluster{Name: "a", Platform: generators.OpenShift, ImageMirrors: map[string]string{"docker.io": "m.example"}}
		r, findings := NewLoose(Loose{
			Files:   []input.File{{Name: "f.yaml", Data: data}},
			Project: &project.Project{Spec: project.Spec{Namespace: "ai"}, Fleet: map[string]generators.Cluster{"a": cluster}},
		})
		c := r.cluster("a")
		for _, found := range append(findings, c.Findings...) {
			require.Equal(t, "f.yaml", found.File, found.Message)
			require.Positive(t, found.Line, found.Message)
			require.NotEmpty(t, found.Resolution, found.Message)
		}
		for _, o := range c.Objects {
			documents, problems := document.Parse("out.yaml", o.YAML())
			require.Empty(t, problems)
			require.True(t, object.Equal(o.Content, documents[0].Content()), "%s", o.YAML())
			require.Positive(t, o.Origin.Locate("spec.template.spec.containers[0].image").Line)
		}
	})
}
