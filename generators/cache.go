package generators

// Cache remembers results for one run. It is safe for concurrent use.
type Cache interface {
	Get(key any, compute func() any) any
}

// Cached does work that many clusters share once in a run. The key must hold all that the
// result depends on besides the lock, and have a type of the caller's own. The result must not be changed.
func Cached[K comparable, V any](ctx *Context, key K, compute func() V) V {
	if ctx.Cache == nil {
		return compute()
	}
	return ctx.Cache.Get(key, func() any { return compute() }).(V)
}
