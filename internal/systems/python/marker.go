package python

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// marker is a parsed environment marker. The Go libraries that evaluate
// markers fix the environment or keep the evaluator private, so the grammar is
// read here, and tested against pip's own.
type marker func(env Environment, extra string) bool

const maxMarkerTokens = 1000

var (
	tokenPattern    = regexp.MustCompile(`^\s*("[^"]*"|'[^']*'|===|[=!~<>]=|[<>()]|[a-z_.]+)`)
	markerOperators = []string{"===", "==", "!=", "~=", "<=", ">=", "<", ">", "in", "not in"}
)

type markerParser struct {
	tokens []string
	err    error
}

func parseMarker(text string) (marker, error) {
	p := &markerParser{}
	for text = strings.TrimSpace(text); text != ""; {
		token := tokenPattern.FindStringSubmatch(text)
		if token == nil || len(p.tokens) == maxMarkerTokens {
			return nil, fmt.Errorf("its marker cannot be read from %.30q on", text)
		}
		p.tokens = append(p.tokens, token[1])
		text = text[len(token[0]):]
	}
	m := p.or()
	if len(p.tokens) > 0 {
		p.unexpected(p.next())
	}
	return m, p.err
}

func (p *markerParser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *markerParser) accept(token string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == token && p.next() == token
}

func (p *markerParser) unexpected(token string) {
	switch {
	case p.err != nil:
	case token == "":
		p.err = errors.New("its marker ends too early")
	default:
		p.err = fmt.Errorf("its marker has an unexpected %s", token)
	}
}

func (p *markerParser) or() marker {
	left := p.and()
	if !p.accept("or") {
		return left
	}
	right := p.or()
	return func(env Environment, extra string) bool { return left(env, extra) || right(env, extra) }
}

func (p *markerParser) and() marker {
	left := p.term()
	if !p.accept("and") {
		return left
	}
	right := p.and()
	return func(env Environment, extra string) bool { return left(env, extra) && right(env, extra) }
}

func (p *markerParser) term() marker {
	if p.accept("(") {
		inner := p.or()
		if !p.accept(")") {
			p.unexpected(p.next())
		}
		return inner
	}
	left, operator := p.operand(), p.next()
	if operator == "not" && p.accept("in") {
		operator = "not in"
	}
	if !slices.Contains(markerOperators, operator) {
		p.unexpected(operator)
	}
	right := p.operand()
	return func(env Environment, extra string) bool {
		a, _ := env.value(left, extra)
		b, _ := env.value(right, extra)
		if left == "extra" || right == "extra" {
			a, b = NormalName(a), NormalName(b)
		}
		return holds(a, operator, b)
	}
}

func (p *markerParser) operand() string {
	token := p.next()
	if _, known := (Environment{}).value(token, ""); !known {
		p.unexpected(token)
	}
	return token
}

func holds(left, operator, right string) bool {
	if strings.HasSuffix(operator, "in") {
		return strings.Contains(right, left) == (operator == "in")
	}
	if specifier, err := ParseSpecifier(operator + right); err == nil && IsVersion(left) {
		return specifier.Allows(left)
	}
	switch order := strings.Compare(left, right); operator {
	case "==", "===":
		return order == 0
	case "!=":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	}
	return false
}
