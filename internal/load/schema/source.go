package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"

	"github.com/precast-run/precast/schemas"
)

var (
	// evaluator guards CUE's values, which are not safe for concurrent use.
	evaluator  sync.Mutex
	cueContext = sync.OnceValue(func() *cue.Context { return cuecontext.New() })
)

// fileOf holds the file that declares each top-level name. Formatted CUE has them at the start of a line.
var fileOf = sync.OnceValue(func() map[string]string {
	entries, err := schemas.Files.ReadDir(".")
	must(err)
	files := map[string]string{}
	for _, entry := range entries {
		for line := range strings.Lines(string(source(entry.Name()))) {
			if name, _, declares := strings.Cut(line, ":"); declares && (line[0] == '#' || line[0] == '_') {
				files[name] = entry.Name()
			}
		}
	}
	return files
})

func source(file string) []byte {
	text, err := schemas.Files.ReadFile(file)
	must(err)
	return text
}

// buildAll returns every definition. It needs the evaluator's lock.
func buildAll() cue.Value {
	return buildWith(slices.Sorted(maps.Keys(fileOf()))...)
}

// buildWith builds only the files that some names lead to, as a command uses few of the kinds. It needs the evaluator's lock.
func buildWith(names ...string) cue.Value {
	instance, added := build.NewContext().NewInstance("schemas", nil), map[string]bool{}
	for ; len(names) > 0; names = names[1:] {
		name := fileOf()[names[0]]
		if name == "" || added[name] {
			continue
		}
		added[name] = true
		file, err := parser.ParseFile(name, source(name), parser.ParseComments)
		must(err)
		for _, reference := range file.Unresolved {
			names = append(names, reference.Name)
		}
		must(instance.AddSyntax(file))
	}
	return cueContext().BuildInstance(instance)
}

// The schemas are part of the program, so a failure to build them is a bug that any test shows.
func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("the embedded schemas are broken: %v", err))
	}
}
