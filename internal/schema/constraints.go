package schema

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue"
)

// Constraints restates a value's CUE constraints as data, to word errors and
// to export the schema. Bounds are inclusive, and nil when there is none.
type Constraints struct {
	// Enum lists the literal values allowed. With Choice they are the only ones.
	Enum   []any
	Choice bool
	// Patterns must all match a string, and NotPatterns must not.
	Patterns, NotPatterns []string
	Minimum, Maximum      *int64
	MinLength, MaxLength  *int64
	MinItems, MaxItems    *int64

	// constrained is false when the type says it all.
	constrained bool
}

// collect gathers the constraints and the hint of v.
func (s *Shape) collect(v cue.Value) {
	s.Choice = s.gather(v) && len(s.Enum) > 0
	s.constrained = s.constrained || s.Choice
}

// gather walks an expression, and reports whether it allows literals alone.
func (s *Shape) gather(v cue.Value) bool {
	if attribute := v.Attribute("hint"); s.Hint == "" && attribute.Err() == nil {
		s.Hint = argument(attribute, 0)
	}
	if v.IncompleteKind() == cue.StructKind {
		return false
	}
	if definitions, path := v.ReferencePath(); len(path.Selectors()) > 0 {
		return s.gather(definitions.LookupPath(path))
	}
	op, args := v.Expr()
	switch op {
	case cue.OrOp:
		literal := true
		for _, arg := range args {
			literal = s.gather(arg) && literal
		}
		return literal
	case cue.AndOp:
		literal := false
		for _, arg := range args {
			literal = s.gather(arg) || literal
		}
		return literal
	case cue.NoOp:
		return s.gatherPlain(v, args)
	}
	s.constrained = true
	s.gatherOperator(op, args)
	return false
}

func (s *Shape) gatherPlain(v cue.Value, args []cue.Value) bool {
	// Expr drops a default that the other side of the disjunction covers.
	if _, hasDefault := v.Default(); hasDefault && len(args) == 1 {
		v = args[0]
		if op, _ := v.Expr(); op != cue.NoOp {
			return s.gather(v)
		}
	}
	if items := v.LookupPath(cue.MakePath(cue.AnyIndex)); items.Exists() {
		s.Items = &Shape{value: items}
		return false
	}
	if !v.IsConcrete() || v.Kind() == cue.ListKind {
		return false
	}
	if literal := goValue(v); !slices.Contains(s.Enum, literal) {
		s.Enum = append(s.Enum, literal)
	}
	return true
}

func (s *Shape) gatherOperator(op cue.Op, args []cue.Value) {
	operand := args[len(args)-1]
	text, _ := operand.String()
	n, _ := operand.Int64()
	switch op {
	case cue.RegexMatchOp:
		s.Patterns = append(s.Patterns, text)
	case cue.NotRegexMatchOp:
		s.NotPatterns = append(s.NotPatterns, text)
	case cue.NotEqualOp:
		if text == "" && operand.Kind() == cue.StringKind {
			raise(&s.MinLength, 1)
		}
	case cue.GreaterThanEqualOp:
		raise(&s.Minimum, n)
	case cue.LessThanEqualOp:
		lower(&s.Maximum, n)
	case cue.CallOp:
		switch fmt.Sprint(args[0]) {
		case "strings.MinRunes":
			raise(&s.MinLength, n)
		case "strings.MaxRunes":
			lower(&s.MaxLength, n)
		case "list.MinItems":
			raise(&s.MinItems, n)
		case "list.MaxItems":
			lower(&s.MaxItems, n)
		}
	}
}

func raise(bound **int64, to int64) {
	if *bound == nil || **bound < to {
		*bound = &to
	}
}

func lower(bound **int64, to int64) {
	if *bound == nil || **bound > to {
		*bound = &to
	}
}
