// Package gotemplate fills the Go templates of an ApplicationSet, in worker processes that limit their time and memory.
package gotemplate

import (
	"encoding/gob"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"

	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/unknown"
	"github.com/precast-run/precast/internal/core/worker"
)

// Parameters keep their Go types, which decide what a missing key gives.
func init() {
	for _, value := range []any{map[string]any{}, map[string]string{}, []any{}, []map[string]any{}} {
		gob.Register(value)
	}
}

type request struct {
	Texts, Options []string
	Parameters     map[string]any
}

var job = worker.NewJob("template", worker.Usual, fill)

// Options are those that a template can be given.
var Options = []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}

// Fill returns what each template gives. After an error it returns the texts before the one that failed.
func Fill(texts []string, parameters map[string]any, options []string) ([]string, error) {
	return job.Do(request{Texts: texts, Options: options, Parameters: parameters})
}

var parsed = memo.NewPairs[string, *template.Template, error](1024)

func fill(r request) (texts []string, err error) {
	for _, text := range r.Texts {
		t, err := parsed.Get(fmt.Sprint(r.Options, text), func() (*template.Template, error) {
			return template.New("").Funcs(functions()).Option(r.Options...).Parse(text)
		})
		var filled strings.Builder
		if err == nil {
			err = t.Execute(&filled, r.Parameters)
		}
		if err != nil {
			return texts, err
		}
		texts = append(texts, filled.String())
	}
	return texts, nil
}

// functions are Argo CD's. Those that depend on time or chance give an unknown value.
var functions = sync.OnceValue(func() template.FuncMap {
	all, repeatable := sprig.TxtFuncMap(), sprig.HermeticTxtFuncMap()
	for name := range all {
		if repeatable[name] == nil {
			all[name] = func(...any) string { return unknown.For(name) }
		}
	}
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["normalize"], all["slugify"], all["toYaml"] = Normalize, slugify, toYAML
	all["fromYaml"], all["fromYamlArray"] = fromYAML[map[string]any], fromYAML[[]any]
	return all
})

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

// Normalize makes a DNS name of any text, as Argo CD does.
func Normalize(text string) string {
	const maxName = 253
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), maxName)], "-.")
}

// slugify takes a length and whether to cut at a word, both optional, and then the text.
// The library's settings are global, and a worker does one thing at a time.
func slugify(arguments ...any) (made string) {
	slug.MaxLength, slug.EnableSmartTruncate = 50, true
	for _, argument := range arguments {
		switch value := argument.(type) {
		case int:
			slug.MaxLength = value
		case bool:
			slug.EnableSmartTruncate = value
		case string:
			made = slug.Make(Normalize(value))
		}
	}
	return made
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}
