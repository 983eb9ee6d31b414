package wheel

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/python"
)

const fileName = "a_b-1.0-py3-none-any.whl"

func pack(t testing.TB, files map[string]string) []byte {
	t.Helper()
	data, err := Source{Metadata: python.Metadata{Name: "a-b", Version: "1.0", Requires: []string{"c>=1"}}, Files: files}.Pack()
	require.NoError(t, err)
	return data
}

func read(name string, data []byte) (*Wheel, error) {
	return Read(name, bytes.NewReader(data), int64(len(data)))
}

func TestReadFindsWhatAWheelOwns(t *testing.T) {
	w, err := read(fileName, pack(t, map[string]string{
		"plain/__init__.py": "x = 1", "plain/provider.py": "", "plain/data.json": "{}",
		"acme/a/__init__.py": "x = 1", "acme/README": "",
		"old/__init__.py": "__path__ = __import__('pkgutil').extend_path(__path__, __name__)", "old/part.py": "",
		"a_b-1.0.data/platlib/fast.cpython-312-x86_64-linux-gnu.so": "", "a_b-1.0.data/scripts/run.py": "", "hook.pth": "",
	}))
	require.NoError(t, err)
	assert.Equal(t, []string{"acme.a", "fast", "old.part", "plain"}, slices.Sorted(maps.Keys(w.Modules)))
	assert.Equal(t, []string{"hook.pth"}, w.PathFiles)
	assert.Equal(t, []string{"c>=1"}, w.Requires)
	assert.True(t, w.HasModule("plain.provider"))
	assert.True(t, w.HasModule("acme.a"))
	assert.False(t, w.HasModule("acme.a.provider"))
}

func TestReadRefusesUnsoundWheels(t *testing.T) {
	const metadata = "a_b-1.0.dist-info/METADATA"
	good := pack(t, map[string]string{"a.py": "healthy"})
	for message, data := range map[string][]byte{
		"it is corrupt":                 good[:len(good)/2],
		`"a.py" is corrupt`:             bytes.Replace(good, []byte("healthy"), []byte("damaged"), 1),
		`"../a.py" could lead outside`:  pack(t, map[string]string{"../a.py": ""}),
		`"/etc/a" could lead outside`:   pack(t, map[string]string{"/etc/a": ""}),
		"two .dist-info folders":        pack(t, map[string]string{"b-1.dist-info/METADATA": ""}),
		"lacks a Name or a Version":     pack(t, map[string]string{metadata: "Name: a-b\n"}),
		"its METADATA a-b 2":            pack(t, map[string]string{metadata: "Name: a-b\nVersion: 2\n"}),
		"is not a Python requirement":   pack(t, map[string]string{metadata: "Name: a-b\nVersion: 1\nRequires-Dist: c >> 1\n"}),
		"METADATA is larger than 4 MiB": pack(t, map[string]string{metadata: strings.Repeat("x", maxMetadataSize+1)}),
	} {
		_, err := read(fileName, data)
		require.ErrorContains(t, err, message)
	}
	_, err := read("a b.whl", good)
	require.ErrorContains(t, err, "not of the form")
}

const seedMetadata = "Name: a-b\nVersion: 1\nRequires-Python: >=3.9,!=3.10.*\nRequires-Dist: c[d]~=1.2rc1; python_version in '3.9' or (extra == 'x')\n"

// requireRefusedOrUsable also packs the metadata afresh, since a damaged archive rarely passes its checksums.
func requireRefusedOrUsable(t *testing.T, archive []byte, metadata string) {
	env := python.Environment{Version: "3.12", Platform: "linux/amd64"}
	for _, data := range [][]byte{archive, pack(t, map[string]string{"a_b-1.0.dist-info/METADATA": metadata})} {
		w, err := read(fileName, data)
		if err != nil {
			continue
		}
		require.Equal(t, "a-b", w.Name)
		_ = env.CheckWheel(w.File, w.RequiresPython)
		for _, text := range w.Requires {
			requirement, err := python.ParseRequirement(text)
			require.NoError(t, err)
			requirement.Applies(env, "x")
			requirement.Specifier.Allows(w.Version)
		}
	}
}

func TestDamagedWheelsAreRefusedOrUsable(t *testing.T) {
	const alphabet = "019.*!+-_=<>~,;@[]()'\" \nabcrv\x00\xff"
	random := rand.New(rand.NewPCG(1, 2))
	damage := func(data []byte) []byte {
		data = slices.Clone(data)
		for range 1 + random.IntN(2) {
			data[random.IntN(len(data))] = alphabet[random.IntN(len(alphabet))]
		}
		return data
	}
	good := pack(t, map[string]string{"a/__init__.py": ""})
	for range 2000 {
		requireRefusedOrUsable(t, damage(good), string(damage([]byte(seedMetadata))))
	}
}

func FuzzRead(f *testing.F) {
	f.Add(pack(f, map[string]string{"a/__init__.py": ""}), seedMetadata)
	f.Fuzz(requireRefusedOrUsable)
}
