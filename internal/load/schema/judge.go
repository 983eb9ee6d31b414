package schema

import (
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"cuelang.org/go/cue"
)

// allows reports whether a scalar of the right type fits. Where the restated
// constraints are the whole story they decide, at a hundredth of CUE's cost.
func (s *Shape) allows(scalar any) bool {
	if !s.partial {
		switch v := scalar.(type) {
		case string:
			return s.isChosen(v) && within(int64(utf8.RuneCountInString(v)), s.MinLength, s.MaxLength) && s.matches(v)
		case int64:
			return s.isChosen(v) && within(v, s.Minimum, s.Maximum)
		case bool:
			return s.isChosen(v)
		}
	}
	if verdict, known := s.verdicts.Load(scalar); known {
		return verdict.(bool)
	}
	evaluator.Lock()
	verdict := s.value.Unify(cueContext().Encode(scalar)).Validate(cue.Concrete(true)) == nil
	evaluator.Unlock()
	s.verdicts.Store(scalar, verdict)
	return verdict
}

func (c *Constraints) isChosen(scalar any) bool {
	return !c.Choice || slices.Contains(c.Enum, scalar)
}

func within(n int64, least, most *int64) bool {
	return (least == nil || n >= *least) && (most == nil || n <= *most)
}

func (c *Constraints) matches(text string) bool {
	isMatch := func(pattern string) bool { return compiled(pattern).MatchString(text) }
	return !slices.ContainsFunc(c.NotPatterns, isMatch) && !slices.ContainsFunc(c.Patterns, func(pattern string) bool { return !isMatch(pattern) })
}

var patterns sync.Map

func compiled(pattern string) *regexp.Regexp {
	known, ok := patterns.Load(pattern)
	if !ok {
		known, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return known.(*regexp.Regexp)
}
