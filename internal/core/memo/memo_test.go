package memo

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestForgetsOnlyWhatWasUsedLeastRecently(t *testing.T) {
	cache := New[string, string](2)
	computed := ""
	for _, key := range []string{"a", "b", "a", "c", "a", "b"} {
		assert.Equal(t, key+key, cache.Get(key, func() string { computed += key; return key + key }))
	}
	assert.Equal(t, "abcb", computed)
}
