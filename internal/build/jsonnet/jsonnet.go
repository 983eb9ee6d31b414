// Package jsonnet evaluates Jsonnet files of a tree, in worker processes that limit their time and memory.
package jsonnet

import (
	"fmt"
	"path"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/toolutils"

	"github.com/precast-run/precast/internal/core/tree"
	"github.com/precast-run/precast/internal/core/worker"
)

// Variable is a top-level argument or an external variable.
type Variable struct {
	Name, Value string
	// IsCode is set if the value is Jsonnet, and not a string.
	IsCode bool
}

// Program is a file with what it is given.
type Program struct {
	File string
	// Libraries are the folders in which imports are looked for, after that of the importing file. The last is first.
	Libraries            []string
	Arguments, Variables []Variable
}

// request holds every file that a program can reach, which is known since an import's path is always a literal.
type request struct {
	Program
	Files map[string][]byte
}

var job = worker.NewJob("jsonnet", worker.Usual, evaluate)

// Evaluate returns a program's value as JSON.
func Evaluate(files *tree.Tree, program Program) (string, error) {
	r := request{Program: program, Files: map[string][]byte{}}
	text, err := files.ReadText(program.File)
	if err != nil {
		return "", err
	}
	r.Files[program.File] = text
	r.readImports(files, program.File, string(text))
	for _, variables := range [][]Variable{program.Arguments, program.Variables} {
		for _, v := range variables {
			if v.IsCode {
				r.readImports(files, "", v.Value)
			}
		}
	}
	return job.Do(r)
}

// candidates returns the files that an import may mean, in the order in which they are tried.
func (p Program) candidates(from, imported string) []string {
	names := []string{path.Join(path.Dir(from), imported)}
	for i := len(p.Libraries) - 1; i >= 0; i-- {
		names = append(names, path.Join(p.Libraries[i], imported))
	}
	return names
}

// readImports leaves mistakes to the evaluation, which may never come to them.
func (r request) readImports(files *tree.Tree, from, text string) {
	root, err := jsonnet.SnippetToAST(from, text)
	if err != nil {
		return
	}
	for _, imported := range importsOf(root) {
		for _, name := range r.candidates(from, imported) {
			if _, isRead := r.Files[name]; isRead {
				break
			}
			if _, err := files.Resolve(name); err != nil {
				continue
			}
			if data, err := files.ReadBytes(name); err == nil {
				r.Files[name] = data
				r.readImports(files, name, string(data))
				break
			}
		}
	}
}

func importsOf(node ast.Node) (paths []string) {
	switch n := node.(type) {
	case *ast.Import:
		return []string{n.File.Value}
	case *ast.ImportStr:
		return []string{n.File.Value}
	case *ast.ImportBin:
		return []string{n.File.Value}
	}
	for _, child := range toolutils.Children(node) {
		paths = append(paths, importsOf(child)...)
	}
	return paths
}

type importer struct {
	Program
	contents map[string]jsonnet.Contents
}

func (i importer) Import(from, imported string) (jsonnet.Contents, string, error) {
	for _, name := range i.candidates(from, imported) {
		if contents, exists := i.contents[name]; exists {
			return contents, name, nil
		}
	}
	return jsonnet.Contents{}, "", fmt.Errorf("the repository has no %s beside the file or among the libraries",
		imported)
}

func evaluate(r request) (string, error) {
	files := importer{Program: r.Program, contents: map[string]jsonnet.Contents{}}
	for name, data := range r.Files {
		files.contents[name] = jsonnet.MakeContentsRaw(data)
	}
	vm := jsonnet.MakeVM()
	vm.Importer(files)
	bind(r.Arguments, vm.TLAVar, vm.TLACode)
	bind(r.Variables, vm.ExtVar, vm.ExtCode)
	return vm.EvaluateFile(r.File)
}

func bind(variables []Variable, asText, asCode func(name, value string)) {
	for _, v := range variables {
		if v.IsCode {
			asCode(v.Name, v.Value)
		} else {
			asText(v.Name, v.Value)
		}
	}
}
