package kyverno

import (
	"regexp"
	"slices"

	v1 "k8s.io/api/admissionregistration/v1"
)

// controllers lists the kinds that Kyverno extends a policy on pods to, by the path of their pod template.
var controllers = []struct {
	template, group string
	resources       []string
}{
	{"spec.template", "apps", []string{"daemonsets", "deployments", "replicasets", "statefulsets"}},
	{"spec.template", "batch", []string{"jobs"}},
	{"spec.jobTemplate.spec.template", "batch", []string{"cronjobs"}},
}

// forPodControllers returns the policies that Kyverno derives from one that is about pods alone.
func forPodControllers(spec policySpec) (derived []policySpec) {
	if !isOnlyForPods(spec.MatchConstraints) {
		return nil
	}
	chosen := spec.Autogen.PodControllers.Controllers
	for _, c := range controllers {
		resources := slices.DeleteFunc(slices.Clone(c.resources), func(resource string) bool {
			return chosen != nil && !slices.Contains(chosen, resource)
		})
		if len(resources) == 0 {
			continue
		}
		rule := spec.MatchConstraints.ResourceRules[0]
		rule.Rule = v1.Rule{APIGroups: []string{c.group}, APIVersions: []string{"v1"}, Resources: resources}
		variant := spec.inTemplate(c.template)
		variant.MatchConstraints = &v1.MatchResources{
			NamespaceSelector: spec.MatchConstraints.NamespaceSelector,
			ResourceRules:     []v1.NamedRuleWithOperations{rule},
		}
		derived = append(derived, variant)
	}
	return derived
}

func isOnlyForPods(match *v1.MatchResources) bool {
	selector := match.ObjectSelector
	if selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 ||
		len(match.ExcludeResourceRules) > 0 || len(match.ResourceRules) != 1 {
		return false
	}
	rule := match.ResourceRules[0]
	return len(rule.ResourceNames) == 0 && slices.Equal(rule.APIGroups, []string{""}) &&
		slices.Equal(rule.APIVersions, []string{"v1"}) && slices.Equal(rule.Resources, []string{"pods"})
}

// podField matches what Kyverno rewrites, which goes by the text alone. The namespace stays the controller's own.
var podField = regexp.MustCompile(`(object|oldObject)\.(spec|metadata)(\.namespace\b)?`)

// inTemplate returns the policy with each read of a pod's field turned into one of a template's.
func (s policySpec) inTemplate(template string) policySpec {
	move := func(text *string) {
		*text = podField.ReplaceAllStringFunc(*text, func(read string) string {
			parts := podField.FindStringSubmatch(read)
			if parts[3] != "" {
				return read
			}
			return parts[1] + "." + template + "." + parts[2]
		})
	}
	s.MatchConditions, s.Variables = slices.Clone(s.MatchConditions), slices.Clone(s.Variables)
	s.Validations, s.AuditAnnotations = slices.Clone(s.Validations), slices.Clone(s.AuditAnnotations)
	for i := range s.MatchConditions {
		move(&s.MatchConditions[i].Expression)
	}
	for i := range s.Variables {
		move(&s.Variables[i].Expression)
	}
	for i := range s.Validations {
		move(&s.Validations[i].Expression)
		move(&s.Validations[i].MessageExpression)
		move(&s.Validations[i].Message)
	}
	for i := range s.AuditAnnotations {
		move(&s.AuditAnnotations[i].ValueExpression)
	}
	return s
}
