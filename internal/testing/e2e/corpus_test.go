//go:build corpus

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/load/input"
	"github.com/precast-run/precast/internal/pipeline"
	"github.com/precast-run/precast/internal/testing/testenv"
)

func TestCorpusIsAcceptedByARealServer(t *testing.T) {
	names, err := filepath.Glob(filepath.Join(os.Getenv("PRECAST_CORPUS"), "llsd", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, names, "set PRECAST_CORPUS to a folder that has llsd/")

	server := testenv.Start(t)
	applyAll(t, server, []map[string]any{object.Set(namespace("ai"), "baseline", "metadata", "labels", "pod-security.kubernetes.io/enforce")})
	for _, name := range names {
		for _, platform := range []generators.Platform{generators.Kubernetes, generators.OpenShift} {
			t.Run(filepath.Base(name)+" on "+string(platform), func(t *testing.T) {
				data, err := os.ReadFile(name)
				require.NoError(t, err)
				objects, findings, err := pipeline.Files{
					Files: []input.File{{Name: name, Data: data}}, Namespace: "ai", Cluster: generators.Cluster{Platform: platform},
					Distributions: map[string]string{"rh-dev": "registry.example.com/ai/stack:2.25"},
				}.Render(t.Context())
				require.NoError(t, err)
				requireNoErrors(t, findings)
				require.GreaterOrEqual(t, len(objects), 3)

				applyAll(t, server, parseObjects(t, object.Stream(objects)))
				requirePodsAdmitted(t, server)
				// Files share names, and each is meant for a cluster of its own.
				for _, kind := range []client.Object{&appsv1.Deployment{}, &corev1.PersistentVolumeClaim{}} {
					require.NoError(t, server.Client.DeleteAllOf(t.Context(), kind, client.InNamespace("ai")))
				}
			})
		}
	}
	t.Logf("%d files were rendered and applied", len(names))
}
