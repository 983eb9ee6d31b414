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
	// fields matches the names of the fields that it may set. Nil means any.
	fields *regexp.Regexp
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
		m.fields = anyOf(slices.Concat(locationPart.FindAllString(object.Text(spec, "location"), -1),
			namesInValue(object.Get(spec, "parameters", "assign", "value"))))
		return []mutator{m}
	case o.Group == "policies.kyverno.io" && kind == "MutatingPolicy":
		m.kinds = textsAt(spec, "matchConstraints", "resourceRules", "resources")
		m.fields = anyOf(namesInCode(slices.Concat(textsAt(spec, "mutations", "jsonPatch", "expression"),
			textsAt(spec, "mutations", "applyConfiguration", "expression"),
			textsAt(spec, "variables", "expression"))...))
		return []mutator{m}
	case o.Group == "policies.kyverno.io" && kind == "ImageValidatingPolicy":
		m.kinds, m.fields = textsAt(spec, "matchConstraints", "resourceRules", "resources"), anyOf([]string{"image"})
		if addsDigest(spec["validationConfigurations"]) {
			return []mutator{m}
		}
	case o.Group == "kyverno.io":
		for _, rule := range object.List(spec, "rules") {
			m.kinds = slices.Concat(textsAt(rule, "match", "resources", "kinds"),
				textsAt(rule, "match", "any", "resources", "kinds"),
				textsAt(rule, "match", "all", "resources", "kinds"))
			if mutate := object.Map(rule, "mutate"); mutate != nil && mutate["targets"] == nil {
				m.fields = anyOf(namesInRule(mutate))
				mutators = append(mutators, m)
			} else if slices.ContainsFunc(object.List(rule, "verifyImages"), addsDigest) {
				m.fields = anyOf([]string{"image"})
				mutators = append(mutators, m)
			}
		}
	}
	return mutators
}

func addsDigest(verification any) bool {
	return object.Get(verification, "mutateDigest") != false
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
	return m.fields == nil || m.fields.MatchString(policyText)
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
	texts := []string{DecidingText(p.source)}
	for _, b := range p.bindings {
		texts = append(texts, DecidingText(b.source))
	}
	for _, param := range p.usedParams() {
		texts = append(texts, strings.ToLower(fmt.Sprintf("%v", param.Content)))
	}
	return strings.Join(texts, " ")
}
