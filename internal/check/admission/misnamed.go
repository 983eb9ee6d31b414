package admission

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	v1 "k8s.io/api/admissionregistration/v1"

	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// RuleUnknownResource is the rule of a policy that names what no request has.
const RuleUnknownResource = "policy/unknown-resource"

var builtinKinds = sync.OnceValue(func() []catalog.Kind { return catalog.Builtin().All() })

// misnamed warns of resources that a server stores in a rule without complaint, and that no request ever has.
func (c *Cluster) misnamed(o *object.Object, path string, match *v1.MatchResources) (findings finding.List) {
	if match == nil {
		return nil
	}
	for i, rule := range match.ResourceRules {
		for j, entry := range rule.Resources {
			name, _, _ := strings.Cut(entry, "/")
			if remedy := c.remedyFor(name, rule.APIGroups); remedy != "" {
				findings = append(findings,
					warn(o, RuleUnknownResource, fmt.Sprintf("%s.resourceRules[%d].resources[%d]", path, i, j),
						fmt.Sprintf("there is no resource %q in the API groups %q, so it matches nothing", name,
							rule.APIGroups), remedy)...)
			}
		}
	}
	return findings
}

// remedyFor is empty unless the name is surely a mistake, as a cluster may serve kinds that precast was not told of.
func (c *Cluster) remedyFor(name string, groups []string) string {
	if name == "*" {
		return ""
	}
	kinds := slices.Clip(builtinKinds())
	builtin := len(kinds)
	for kind := range c.definitions {
		if k, ok := c.catalog.Lookup(kind.Group, kind.Kind); ok {
			kinds = append(kinds, k)
		}
	}
	anyGroup := slices.Contains(groups, "*")
	var plurals, elsewhere []string
	var singular string
	for i, k := range kinds {
		inGroups := anyGroup || slices.Contains(groups, k.Group)
		switch {
		case inGroups && k.Plural == name:
			return ""
		case inGroups && (strings.EqualFold(name, k.Kind) || strings.EqualFold(name, k.Plural)):
			singular = max(singular, k.Plural)
		case inGroups:
			plurals = append(plurals, k.Plural)
		case i < builtin && k.Plural == name:
			elsewhere = append(elsewhere, k.Group)
		}
	}
	if singular != "" {
		return fmt.Sprintf("Write the plural in lower case: %q.", singular)
	}
	// Only the built-in groups are known in full.
	for _, group := range groups {
		if !slices.ContainsFunc(kinds[:builtin], func(k catalog.Kind) bool { return k.Group == group }) {
			return ""
		}
	}
	if len(elsewhere) > 0 {
		return fmt.Sprintf("Add its group, %q, to apiGroups.", elsewhere[0])
	}
	return strings.TrimSpace(finding.DidYouMean(name, slices.Sorted(slices.Values(plurals))))
}
