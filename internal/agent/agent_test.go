package agent

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

type idle string

func (f idle) Name() string                              { return string(f) }
func (idle) AddFlags(*pflag.FlagSet)                     {}
func (idle) Setup(manager.Manager, *http.ServeMux) error { return nil }

func TestOnlyNamedFeaturesStart(t *testing.T) {
	opts, err := parseOptions([]string{"--features=c,a", "--features=a"}, nil, []Feature{idle("a"), idle("b"), idle("c")})
	require.NoError(t, err)
	assert.Equal(t, []Feature{idle("a"), idle("c")}, opts.features)
}

func TestBadCommandLines(t *testing.T) {
	for want, args := range map[string][]string{
		"--features must name at least one of: a": nil,
		`unknown feature "b"; this agent has: a`:  {"--features=b"},
		`unexpected argument "run"`:               {"run"},
		"--verbosity must be from 0 to 5":         {"--features=a", "-v8"},
		"unknown flag: --nope":                    {"--nope"},
	} {
		var stderr bytes.Buffer
		assert.Equal(t, 2, Main(t.Context(), args, &stderr, idle("a")))
		assert.Contains(t, stderr.String(), want)
	}
}

func TestNoClusterIsAssumed(t *testing.T) {
	t.Setenv("KUBECONFIG", "")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	_, err := (&options{}).config()
	assert.EqualError(t, err, "not running in a pod: pass --kubeconfig")
}
