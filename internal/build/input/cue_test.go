package input

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-run/precast/internal/core/worker"
)

func TestValuesKeepTheirTypesAndPositions(t *testing.T) {
	value, findings := evaluate([]File{
		{
			Name: "a.cue",
			Data: []byte("package p\r\n\r\na: {zero: 0, no: false, text: \"\", null: _none, half: 1 / 2, whole: " +
				"4 / 2, raw: 'hi', list: [], map: {}}\r\n"),
		},
		{Name: "b.cue", Data: []byte("package p\n_none: null\n#Hidden: int\na: chosen: *\"x\" | string\n")},
	})
	require.Empty(t, findings)
	assert.Equal(t, map[string]any{"a": map[string]any{
		"zero": int64(0), "no": false, "text": "", "null": nil, "half": 0.5, "whole": int64(2), "raw": "aGk=",
		"list": []any{}, "map": map[string]any{}, "chosen": "x",
	}}, value.Value())
	assert.Equal(t, "b.cue:4:4", value.Locate("a.chosen").String())
}

func TestMistakes(t *testing.T) {
	for source, line := range map[string]int{
		"a: 1\nb: {": 2, "a: 1\nb: int": 2, "a: 1\n\nb: 2 & 3": 3, "import \"example.com/x\"\na: x.y": 1,
	} {
		value, findings := evaluate([]File{{Name: "f.cue", Data: []byte(source)}})
		assert.Nil(t, value, source)
		require.NotEmpty(t, findings, source)
		assert.Equal(t, "f.cue", findings[0].File, source)
		assert.Equal(t, line, findings[0].Line, source)
	}
}

func TestMain(m *testing.M) {
	if !worker.Serve(os.Args[1:]) {
		os.Exit(m.Run())
	}
}
