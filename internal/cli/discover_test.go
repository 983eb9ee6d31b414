package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/precast-run/precast/internal/load/project"
	"github.com/precast-run/precast/internal/testing/ingresstest"
	"github.com/precast-run/precast/internal/testing/testenv"
)

func TestDiscover(t *testing.T) {
	server := testenv.Start(t)
	guest, err := server.AddUser(envtest.User{Name: "guest"}, nil)
	require.NoError(t, err)
	guestConfig, err := guest.KubeConfig()
	require.NoError(t, err)

	t.Run("runs for many clusters at once lose nothing", func(t *testing.T) {
		const clusters = 8
		dir, kubeconfig := t.TempDir(), server.Kubeconfig(t)
		text := "apiVersion: precast.run/v1alpha1\nkind: Project\nmetadata: {name: a}\nspec:\n  apps: [{name: a, inputs: [a]}]\n  clusters:\n"
		for i := range clusters {
			text += fmt.Sprintf("  - name: c%d\n", i)
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, "precast.yaml"), []byte(text), 0o600))
		var runs sync.WaitGroup
		for i := range clusters {
			runs.Go(func() {
				var out strings.Builder
				args := []string{"-C", dir, "discover", fmt.Sprint("c", i), "--kubeconfig", kubeconfig}
				assert.Zero(t, run(t.Context(), &environment{stdout: &out, stderr: &out}, args), &out)
			})
		}
		runs.Wait()
		file, findings := project.ReadLock(filepath.Join(dir, project.LockName), project.LockName)
		require.Empty(t, findings)
		assert.Len(t, file.Clusters, clusters)
	})

	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/discover.txtar"},
		Setup: func(env *testscript.Env) error {
			require.NoError(t, os.WriteFile(filepath.Join(env.WorkDir, "admin"), server.KubeConfig, 0o600))
			require.NoError(t, os.WriteFile(filepath.Join(env.WorkDir, "guest"), guestConfig, 0o600))
			return isolateGit(env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "replace": replace,
			"openshift": func(*testscript.TestScript, bool, []string) { ingresstest.InstallAPI(t, server) },
			"domain":    func(_ *testscript.TestScript, _ bool, args []string) { ingresstest.SetDomain(t, server, args[0]) },
		},
	})
}
