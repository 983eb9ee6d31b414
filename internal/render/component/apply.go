package component

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/yamlout"
)

// Folders of the in-memory file system.
const (
	projectDir = "/project/"
	buildDir   = "/build/"
)

// kustomize keeps its OpenAPI schema in a global, which a component may replace.
var kustomize sync.Mutex

// Apply returns the objects as the component leaves them, positioned at its kustomization.
func (c *Component) Apply(objects []*object.Object) ([]*document.Node, finding.List) {
	stream := object.Stream(objects)
	output, findings := c.built.Get(sha256.Sum256(stream), func() ([]byte, finding.List) { return c.run(stream) })
	if findings.HasErrors() {
		return nil, findings
	}
	documents, findings := document.Parse(c.At.File, output)
	for i := range findings {
		findings[i].Location, findings[i].Related = c.At, nil
	}
	for i, doc := range documents {
		documents[i] = document.FromValue(doc.Value(), c.position())
	}
	return documents, findings
}

func (c *Component) run(stream []byte) ([]byte, finding.List) {
	entries := make([]*document.Node, len(c.patches))
	for i, p := range c.patches {
		entries[i] = p.whole()
	}
	output, err := c.build(stream, entries)
	if err != nil {
		return nil, finding.List{finding.NewError(ruleInvalid, c.culprit(stream, entries), "kustomize cannot apply the component: "+tidy(err),
			"Correct the component. Its patches must name objects of the app by kind, name and namespace.")}
	}
	return output, nil
}

// build runs kustomize, with the entries in place of the component's patches.
func (c *Component) build(stream []byte, entries []*document.Node) (output []byte, err error) {
	files := map[string][]byte{
		buildDir + "objects.yaml": stream,
		buildDir + "kustomization.yaml": yamlout.Marshal(map[string]any{
			"resources": []any{"objects.yaml"}, "components": []any{".." + projectDir + c.folder},
		}),
	}
	for name, text := range c.filesWith(entries) {
		files[projectDir+name] = text
	}

	kustomize.Lock()
	defer kustomize.Unlock()
	if c.replacesSchema {
		defer openapi.ResetOpenAPI()
	}
	// Kustomize panics on some malformed patches, which are the user's mistakes like any other.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(newMemory(files), buildDir)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

// buildSteps matches the steps that kustomize puts before an error.
var buildSteps = regexp.MustCompile(`^(?:accumulating components: |accumulateDirectory: |recursed accumulation of path '.*?': )`)

// tidy drops the steps of the build, which the finding's place makes needless.
func tidy(err error) string {
	message := strings.ReplaceAll(err.Error(), projectDir, "")
	for buildSteps.MatchString(message) {
		message = buildSteps.ReplaceAllString(message, "")
		if unquoted, err := strconv.Unquote(message); err == nil {
			message = unquoted
		}
	}
	return strings.TrimSpace(message)
}
