// Package pattern compiles regular expressions when they are first used. It is for the large ones that most runs do
// not need, which every start of the program and of its workers would otherwise pay for.
package pattern

import (
	"regexp"
	"sync"
)

// Lazy is [regexp.MustCompile] at the first call.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Matcher reports whether a text has a match.
func Matcher(expression string) func(text string) bool {
	compiled := Lazy(expression)
	return func(text string) bool { return compiled().MatchString(text) }
}
