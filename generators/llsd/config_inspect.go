package llsd

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/precast-run/precast/generators"
)

// configFacts is what a server's config says about whether the server can start.
type configFacts struct {
	// problems lack the ConfigMap and key that they are in.
	problems []generators.Problem
	// variables are those that the config needs and gives no default for.
	variables []neededVariable
	servesTLS bool
}

type neededVariable struct {
	name string
	line int
}

var (
	requiredVariable = regexp.MustCompile(`\$\{env\.([A-Z0-9_]+)\}`)
	yamlError        = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
)

type configText string

func (b *builder) inspectConfig(text string) *configFacts {
	return generators.Cached(b.ctx, configText(text), func() *configFacts { return factsOf(text) })
}

func factsOf(text string) *configFacts {
	facts := &configFacts{}
	var root yaml.Node
	switch err := yaml.Unmarshal([]byte(text), &root); {
	case err != nil:
		line := 0
		if match := yamlError.FindStringSubmatch(err.Error()); match != nil {
			line, _ = strconv.Atoi(match[1])
		}
		facts.invalid(line, "is malformed YAML: "+yamlError.ReplaceAllString(err.Error(), ""))
	case len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode:
		facts.invalid(1, "is not a YAML map")
	default:
		facts.visit(root.Content[0], "")
	}
	return facts
}

func (f *configFacts) invalid(line int, why string) {
	f.problems = append(f.problems, generators.Problem{
		Rule: "llsd/invalid-config", Line: line, Message: "the server's config " + why,
		Resolution: "Correct the config: the server cannot start with it.",
	})
}

func (f *configFacts) visit(n *yaml.Node, path string) {
	switch n.Kind {
	case yaml.ScalarNode:
		f.servesTLS = f.servesTLS || path == "server.tls_certfile" && n.ShortTag() != "!!null"
		for _, match := range requiredVariable.FindAllStringSubmatch(n.Value, -1) {
			if !slices.ContainsFunc(f.variables, func(v neededVariable) bool { return v.name == match[1] }) {
				f.variables = append(f.variables, neededVariable{name: match[1], line: n.Line})
			}
		}
	case yaml.SequenceNode:
		for _, entry := range n.Content {
			f.visit(entry, path+"[]")
		}
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			f.visit(n.Content[i+1], strings.TrimPrefix(path+"."+n.Content[i].Value, "."))
		}
	}
}
