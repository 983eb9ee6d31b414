package admission

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/object"
)

// mutator is a rule of another engine that changes objects before they are validated. precast does not run it, and
// knows only where it may act. Each part errs towards more places, since a denial that it may avert is not certain.
type mutator struct {
	source *object.Object
	// kinds holds patterns of kinds or of resources. An empty list of these or of namespaces picks all.
	kinds, namespaces, excludedNamespaces []string
	// fields holds, in lower case, the names of the fields that it may set. Empty means any.
	fields []string
	// coversControllers is set if a rule for pods is one for their controllers too.
	coversControllers bool
}

func mutatorsOf(o *object.Object) (mutators []mutator) {
	spec := object.Map(o.Content, "spec")
	m := mutator{source: o, coversControllers: policyEngines[o.Group] == "Kyverno"}
	if o.Kind == "Policy" || strings.HasPrefix(o.Kind, "Namespaced") {
		m.namespaces = textsAt(o.Content, "metadata", "namespace")
	}
	switch kind := strings.TrimPrefix(o.Kind, "Namespaced"); {
	case o.Group == "mutations.gatekeeper.sh":
		if m.kinds = textsAt(spec, "match", "kinds", "kinds"); o.Kind != "AssignMetadata" {
			m.kinds = textsAt(spec, "applyTo", "kinds")
		}
		m.namespaces = textsAt(spec, "match", "namespaces")
		m.excludedNamespaces = textsAt(spec, "match", "excludedNamespaces")
		m.fields = fieldsSet(spec["location"], object.Map(spec, "parameters", "assign", "value"))
		return []mutator{m}
	case o.Group == "policies.kyverno.io" && (kind == "MutatingPolicy" || kind == "ImageValidatingPolicy"):
		m.kinds = textsAt(spec, "matchConstraints", "resourceRules", "resources")
		if m.fields = []string{"image"}; kind == "MutatingPolicy" {
			m.fields = fieldsSet(spec["mutations"], textsAt(spec, "variables", "expression"))
		}
		return []mutator{m}
	case o.Group == "kyverno.io":
		for _, rule := range object.List(spec, "rules") {
			m.kinds = slices.Concat(textsAt(rule, "match", "resources", "kinds"),
				textsAt(rule, "match", "any", "resources", "kinds"),
				textsAt(rule, "match", "all", "resources", "kinds"))
			if mutate := object.Map(rule, "mutate"); mutate != nil && mutate["targets"] == nil {
				m.fields = fieldsSet(mutate)
				mutators = append(mutators, m)
			} else if object.Get(rule, "verifyImages") != nil {
				m.fields = []string{"image"}
				mutators = append(mutators, m)
			}
		}
	}
	return mutators
}

// textsAt returns the texts at some keys, through every list on the way.
func textsAt(value any, keys ...string) (texts []string) {
	if items, isList := value.([]any); isList {
		for _, item := range items {
			texts = append(texts, textsAt(item, keys...)...)
		}
		return texts
	}
	if len(keys) > 0 {
		return textsAt(object.Get(value, keys[0]), keys[1:]...)
	}
	if text := object.Text(value); text != "" {
		return []string{text}
	}
	return nil
}

var (
	identifier = regexp.MustCompile(`[a-z][a-z0-9]{2,}`)
	// syntax holds the words that a mutation is written with, and those on the way to almost any field.
	syntax = strings.Fields(`object spec template jobtemplate metadata name request variables element
		patchtype applyconfiguration jsonpatch expression patchstrategicmerge patchesjson6902 foreach list preconditions
		add replace remove path key value has map filter all exists size orvalue dyn string true false null container`)
	containerLists = []string{"containers", "initcontainers", "ephemeralcontainers"}
)

// fieldsSet returns the words of a mutation that may name a field.
func fieldsSet(parts ...any) []string {
	words := identifier.FindAllString(strings.ToLower(fmt.Sprintf("%v", parts)), -1)
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(syntax, word) })
	// Only a mutation that gives an image can add a container. The others change a field inside one.
	if !slices.Contains(words, "image") {
		words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(containerLists, word) })
	}
	return words
}

var podControllers = []string{
	"Pod", "pods", "Deployment", "deployments", "ReplicaSet", "replicasets", "StatefulSet", "statefulsets",
	"DaemonSet", "daemonsets", "Job", "jobs", "CronJob", "cronjobs", "ReplicationController", "replicationcontrollers",
}

func (m mutator) mayChange(call *call) bool {
	kinds := []string{call.resource.gvk.Kind, call.resource.Plural}
	if slices.Contains(podControllers, kinds[0]) {
		// What a controller makes has the changes to its owner's template.
		if object.Get(call.Object.Content, "metadata", "ownerReferences") != nil {
			kinds = podControllers
		} else if m.coversControllers {
			kinds = append(kinds, "Pod", "pods")
		}
	}
	isKind := slices.ContainsFunc(m.kinds, func(pattern string) bool {
		return slices.ContainsFunc(kinds, func(kind string) bool {
			return matchesAny(strings.Split(pattern, "/"), kind)
		})
	})
	namespace := call.namespace()
	return (isKind || len(m.kinds) == 0) && (namespace == "" ||
		(len(m.namespaces) == 0 || matchesAny(m.namespaces, namespace)) && !matchesAny(m.excludedNamespaces, namespace))
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

func (m mutator) maySetAFieldOf(policyText string) bool {
	return len(m.fields) == 0 ||
		slices.ContainsFunc(m.fields, func(field string) bool { return strings.Contains(policyText, field) })
}

// weighDenials turns into warnings the denials that the cluster may not give.
func (c *Cluster) weighDenials(call *call, result *Result) {
	var certain []Failure
	for _, f := range result.Denials {
		for _, m := range c.mutators {
			if f.Doubt == "" && call.Object != nil && m.mayChange(call) && m.maySetAFieldOf(c.textOf(f)) {
				f.Doubt = fmt.Sprintf("the %s may change the object first, and precast does not run it", m.source.ID)
			}
		}
		if f.Doubt == "" {
			certain = append(certain, f)
		} else {
			result.Warnings = append(result.Warnings, f)
		}
	}
	result.Denials = certain
}

// textOf returns, in lower case, all that may name a field which a failure's policy reads.
func (c *Cluster) textOf(f Failure) string {
	if p := c.webhookPolicies[f.Source]; p != nil {
		return p.Text
	}
	p := c.policyOf(f)
	parts := []any{p.source.Content["spec"]}
	for _, b := range p.bindings {
		parts = append(parts, b.source.Content["spec"])
	}
	for _, param := range p.usedParams() {
		parts = append(parts, param.Content)
	}
	return strings.ToLower(fmt.Sprintf("%v", parts))
}
