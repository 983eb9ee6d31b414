// Package memo remembers the results of pure functions, in bounded memory. It
// is precast's one way to cache. A cache belongs to a run, and is never global.
package memo

import (
	"sync"
	"sync/atomic"

	"k8s.io/utils/lru"
)

// DefaultSize suits a fleet: what many clusters share is used often, and so stays.
const DefaultSize = 8192

// Cache holds the results that were used last. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	// adding keeps two callers from each adding a result for one key.
	adding  *sync.Mutex
	results *lru.Cache
}

type result[V any] struct {
	once   sync.Once
	value  V
	isDone atomic.Bool
}

// New returns a cache of at most size results.
func New[K comparable, V any](size int) Cache[K, V] {
	return Cache[K, V]{adding: &sync.Mutex{}, results: lru.New(size)}
}

// Get returns the result for key, and calls compute if there is none. Callers
// that ask in the meantime wait for that call. They share the value, and must not change it.
func (c Cache[K, V]) Get(key K, compute func() V) V {
	r := c.resultOf(key)
	r.settle(compute)
	return r.value
}

// GetAll is [Cache.Get] for work that is quicker in one go. Compute gets the first index of each key that has no result
// yet, and returns their results in that order. Two callers may both compute one key.
func (c Cache[K, V]) GetAll(keys []K, compute func(missing []int) []V) []V {
	results := make([]*result[V], len(keys))
	var missing []int
	isMissing := map[*result[V]]bool{}
	for i, key := range keys {
		if results[i] = c.resultOf(key); !results[i].isDone.Load() && !isMissing[results[i]] {
			missing, isMissing[results[i]] = append(missing, i), true
		}
	}
	for i, value := range compute(missing) {
		results[missing[i]].settle(func() V { return value })
	}
	values := make([]V, len(keys))
	for i, r := range results {
		values[i] = r.value
	}
	return values
}

func (r *result[V]) settle(compute func() V) {
	r.once.Do(func() {
		r.value = compute()
		r.isDone.Store(true)
	})
}

// Len returns how many results the cache holds.
func (c Cache[K, V]) Len() int {
	return c.results.Len()
}

func (c Cache[K, V]) resultOf(key K) *result[V] {
	c.adding.Lock()
	defer c.adding.Unlock()
	if known, ok := c.results.Get(key); ok {
		return known.(*result[V])
	}
	r := &result[V]{}
	c.results.Add(key, r)
	return r
}

// Pairs is a [Cache] for a function with two results.
type Pairs[K comparable, A, B any] struct {
	cache Cache[K, pair[A, B]]
}

type pair[A, B any] struct {
	first  A
	second B
}

// NewPairs returns a cache of at most size pairs of results.
func NewPairs[K comparable, A, B any](size int) Pairs[K, A, B] {
	return Pairs[K, A, B]{New[K, pair[A, B]](size)}
}

// Get is [Cache.Get] for two results.
func (p Pairs[K, A, B]) Get(key K, compute func() (A, B)) (A, B) {
	results := p.cache.Get(key, func() pair[A, B] {
		first, second := compute()
		return pair[A, B]{first, second}
	})
	return results.first, results.second
}
