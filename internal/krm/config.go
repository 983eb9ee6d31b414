package krm

import (
	"cmp"
	"strings"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/document"
	"github.com/precast-run/precast/internal/finding"
	"github.com/precast-run/precast/internal/lockfile"
	"github.com/precast-run/precast/internal/schema"
)

const (
	ruleConfig = "fn/config"
	// distributionPrefix starts a setting that gives a distribution its image.
	distributionPrefix = "distribution."
)

// settings stand in for the project file.
type settings struct {
	namespace, agentImage, lock string
	platform                    string
	cluster                     generators.Cluster
	distributions               map[string]string
}

// readSettings reads the data of the function's ConfigMap, which may be nil.
func readSettings(config *document.Node) (settings, finding.List) {
	s := settings{distributions: map[string]string{}}
	if config != nil && config.Text("kind") != "ConfigMap" {
		return s, finding.List{finding.NewError(ruleConfig, config.Locate("kind"), "the function's config is not a ConfigMap",
			"Put the settings in a ConfigMap's data, and list the resources to expand with the other resources.")}
	}
	// Each value follows the rule of its counterpart in a project.
	spec := schema.Of("#Project").Field("spec")
	cluster := spec.Field("clusters").Items
	shape := &schema.Shape{Kinds: spec.Kinds}
	targets := map[string]*string{}
	add := func(name string, like *schema.Shape, target *string) {
		shape.Fields, targets[name] = append(shape.Fields, schema.Field{Name: name, Shape: like}), target
	}
	add("namespace", spec.Field("namespace").Shape, &s.namespace)
	add("platform", cluster.Field("platform").Shape, &s.platform)
	add("kubernetes", cluster.Field("kubernetes").Shape, &s.cluster.Kubernetes)
	add("domain", cluster.Field("domain").Shape, &s.cluster.Domain)
	add("agentImage", spec.Field("agent").Field("image").Shape, &s.agentImage)
	add("lock", schema.Of("#Text"), &s.lock)
	// This one is for the message that lists the settings.
	add(distributionPrefix+"NAME", spec.Field("distributions").Values, nil)

	var findings finding.List
	if data := config.Get("data"); !data.IsNull() {
		for _, field := range data.Fields {
			if name, ok := strings.CutPrefix(field.Key, distributionPrefix); ok && name != "" {
				add(field.Key, spec.Field("distributions").Values, nil)
				s.distributions[name] = field.Value.Text()
			} else if target := targets[field.Key]; target != nil {
				*target = field.Value.Text()
			}
		}
		whole := &schema.Shape{Kinds: spec.Kinds, Fields: []schema.Field{{Name: "data", Shape: shape}}}
		_, findings = whole.Validate((&document.Node{Kind: document.Map, Pos: config.Pos}).With("data", data), "the function's config")
	}
	s.cluster.Platform, s.cluster.Kubernetes = generators.Platform(s.platform), minorOf(s.cluster.Kubernetes)
	s.lock = cmp.Or(s.lock, lockfile.Name)
	return s, findings
}

// minorOf turns v1.34.2 into 1.34.
func minorOf(version string) string {
	parts := strings.Split(strings.TrimPrefix(version, "v"), ".")
	return strings.Join(parts[:min(2, len(parts))], ".")
}
