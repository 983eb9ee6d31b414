package vap

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// SelectsByNamespaceLabel reports whether match looks at a label of the Namespace other than its name.
func SelectsByNamespaceLabel(match *v1.MatchResources) bool {
	if match == nil {
		return false
	}
	for key := range match.NamespaceSelector.MatchLabels {
		if key != corev1.LabelMetadataName {
			return true
		}
	}
	return slices.ContainsFunc(match.NamespaceSelector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		return r.Key != corev1.LabelMetadataName
	})
}

func (c *checker) matchResources(path *field.Path, match *v1.MatchResources) {
	oneOf(c, path.Child("matchPolicy"), *match.MatchPolicy, v1.Equivalent, v1.Exact)
	c.selector(path.Child("namespaceSelector"), match.NamespaceSelector)
	c.selector(path.Child("objectSelector"), match.ObjectSelector)
	for i := range match.ResourceRules {
		c.rule(path.Child("resourceRules").Index(i), &match.ResourceRules[i])
	}
	for i := range match.ExcludeResourceRules {
		c.rule(path.Child("excludeResourceRules").Index(i), &match.ExcludeResourceRules[i])
	}
}

func (c *checker) selector(path *field.Path, selector *metav1.LabelSelector) {
	c.add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)...)
}

func (c *checker) rule(path *field.Path, rule *v1.NamedRuleWithOperations) {
	names := map[string]bool{}
	for i, name := range rule.ResourceNames {
		c.invalid(path.Child("resourceNames").Index(i), name, content.IsPathSegmentName(name)...)
		c.unique(path.Child("resourceNames").Index(i), name, names)
	}
	wildcardList(c, path.Child("operations"), rule.Operations)
	for i, operation := range rule.Operations {
		oneOf(c, path.Child("operations").Index(i), operation, v1.OperationAll, v1.Connect, v1.Create, v1.Delete, v1.Update)
	}
	wildcardList(c, path.Child("apiGroups"), rule.APIGroups)
	wildcardList(c, path.Child("apiVersions"), rule.APIVersions)
	for i, version := range rule.APIVersions {
		c.present(path.Child("apiVersions").Index(i), version)
	}
	c.resources(path.Child("resources"), rule.Resources)
	oneOf(c, path.Child("scope"), *rule.Scope, v1.AllScopes, v1.ClusterScope, v1.NamespacedScope)
}

// wildcardList requires a list that is not empty, and in which "*" stands alone.
func wildcardList[T ~string](c *checker, path *field.Path, list []T) {
	if len(list) == 0 {
		c.add(field.Required(path, ""))
	}
	if len(list) > 1 && slices.Contains(list, "*") {
		c.invalid(path, list, "if '*' is present, must not specify other "+path.String()[strings.LastIndex(path.String(), ".")+1:])
	}
}

// resources refuses an entry that a wildcard covers. Like a server, it notices
// only the wildcards that come first, and a "*" only if a plain resource comes last.
func (c *checker) resources(path *field.Path, resources []string) {
	if len(resources) == 0 {
		c.add(field.Required(path, ""))
	}
	if len(resources) > 1 && slices.Contains(resources, "*/*") {
		c.invalid(path, resources, "if '*/*' is present, must not specify other resources")
	}
	lastPlain := ""
	for i, entry := range resources {
		resource, subresource, nested := strings.Cut(entry, "/")
		if !c.present(path.Index(i), entry) || !nested {
			lastPlain = entry
			continue
		}
		for _, wildcard := range []string{resource + "/*", "*/" + subresource} {
			if slices.Contains(resources[:i], wildcard) {
				c.invalid(path.Index(i), entry, fmt.Sprintf("if '%s' is present, must not specify %s", wildcard, entry))
			}
		}
	}
	if slices.Contains(resources, "*") && lastPlain != "*" {
		c.invalid(path, resources, "if '*' is present, must not specify other resources without subresources")
	}
}
