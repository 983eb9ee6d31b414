// Package memo remembers the results of pure functions, in bounded memory.
package memo

import (
	"sync"

	"k8s.io/utils/lru"
)

// Cache holds the results that were used last. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	results *lru.Cache
}

type result[V any] struct {
	once  sync.Once
	value V
}

// New returns a cache of at most size results.
func New[K comparable, V any](size int) Cache[K, V] {
	return Cache[K, V]{lru.New(size)}
}

// Get returns the result for key, and calls compute if there is none. Callers
// that ask in the meantime wait for that call. They share the value, and must not change it.
func (c Cache[K, V]) Get(key K, compute func() V) V {
	entry, known := c.results.Get(key)
	if !known {
		entry = &result[V]{}
		c.results.Add(key, entry)
	}
	r := entry.(*result[V])
	r.once.Do(func() { r.value = compute() })
	return r.value
}
