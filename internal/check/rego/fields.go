package rego

import "github.com/open-policy-agent/opa/v1/ast"

// Fields is the part of the input that a policy can read. A rule reaches the input only through its references,
// so it reads nothing beyond the keys that those start with.
type Fields struct {
	IsWhole bool
	Below   map[string]*Fields
}

func (f *Fields) add(ref ast.Ref) {
	for _, term := range ref[1:] {
		key, isKey := term.Value.(ast.String)
		if !isKey {
			break
		}
		if f.Below == nil {
			f.Below = map[string]*Fields{}
		}
		if f.Below[string(key)] == nil {
			f.Below[string(key)] = &Fields{}
		}
		f = f.Below[string(key)]
	}
	f.IsWhole = true
}

// of returns a value without the other fields.
func (f *Fields) of(value any) any {
	all, isMap := value.(map[string]any)
	if f.IsWhole || !isMap {
		return value
	}
	read := make(map[string]any, len(f.Below))
	for key, below := range f.Below {
		if field, isSet := all[key]; isSet {
			read[key] = below.of(field)
		}
	}
	return read
}
