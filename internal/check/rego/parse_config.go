package rego

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	oparego "github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/precast-run/precast/internal/core/document"
)

// conftestBuiltins are those by which conftest's tests get their objects from YAML or JSON.
func (s Suite) conftestBuiltins() []*tester.Builtin {
	return []*tester.Builtin{
		testBuiltin("parse_config", types.Args(types.S, types.S), func(_ string, args []*ast.Term) (any, error) {
			if format := textOf(args[0]); format != "yaml" && format != "json" {
				return nil, errors.New(`the format must be "yaml" or "json"`)
			}
			return oneOrAll(parseDocuments([]byte(textOf(args[1]))))
		}),
		testBuiltin("parse_config_file", types.Args(types.S), func(folder string, args []*ast.Term) (any, error) {
			return oneOrAll(s.parseFile(path.Join(folder, textOf(args[0]))))
		}),
		testBuiltin("parse_combined_config_files", types.Args(types.NewArray(nil, types.S)), s.parseCombined),
	}
}

// testBuiltin gives call the folder of the test's file.
func testBuiltin(name string, params []types.Type, call func(string, []*ast.Term) (any, error)) *tester.Builtin {
	signature := types.NewFunction(params, types.A)
	return &tester.Builtin{
		Decl: &ast.Builtin{Name: name, Decl: signature},
		Func: oparego.FunctionDyn(&oparego.Function{Name: name, Decl: signature},
			func(ctx oparego.BuiltinContext, args []*ast.Term) (*ast.Term, error) {
				value, err := call(path.Dir(ctx.Location.File), args)
				if err != nil {
					return nil, oparego.NewHaltError(err)
				}
				return termOf(value), nil
			}),
	}
}

func (s Suite) parseCombined(folder string, args []*ast.Term) (any, error) {
	var names []string
	if list, isList := args[0].Value.(*ast.Array); isList {
		list.Foreach(func(name *ast.Term) { names = append(names, path.Join(folder, textOf(name))) })
	}
	slices.Sort(names)
	combined := []any{}
	for _, name := range names {
		documents, err := s.parseFile(name)
		if err != nil {
			return nil, err
		}
		for _, contents := range documents {
			combined = append(combined, CombinedEntry(name, contents))
		}
	}
	return combined, nil
}

// CombinedEntry is an item of the input that conftest's --combine gives.
func CombinedEntry(file string, contents any) map[string]any {
	return map[string]any{"path": file, "contents": contents}
}

func (s Suite) parseFile(name string) ([]any, error) {
	data, isFound := s.Files[name]
	if !isFound {
		return nil, fmt.Errorf("%s is not among the YAML and JSON files under the paths that are tested", name)
	}
	documents, err := parseDocuments(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return documents, nil
}

func parseDocuments(data []byte) ([]any, error) {
	documents, findings := document.Parse("", data)
	if findings.HasErrors() {
		return nil, fmt.Errorf("line %d: %s", findings[0].Line, findings[0].Message)
	}
	values := make([]any, len(documents))
	for i, doc := range documents {
		values[i] = doc.Value()
	}
	return values, nil
}

func oneOrAll(documents []any, err error) (any, error) {
	if len(documents) == 1 {
		return documents[0], err
	}
	return documents, err
}

func textOf(term *ast.Term) string {
	text, _ := term.Value.(ast.String)
	return string(text)
}
