package admission

import (
	"errors"

	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
)

// Match picks the requests of a webhook or of one of its policies. It is safe for concurrent use.
type Match struct {
	resources           v1.MatchResources
	namespaces, objects labels.Selector
}

// NewMatch takes an absent selector to pick everything, and no rules to pick every resource.
func NewMatch(resources v1.MatchResources) (*Match, error) {
	namespaces, namespaceErr := selectorOf(resources.NamespaceSelector)
	objects, objectErr := selectorOf(resources.ObjectSelector)
	// A webhook's policies see an object only in the version that it was sent in.
	resources.MatchPolicy = new(v1.Exact)
	return &Match{resources, namespaces, objects}, errors.Join(namespaceErr, objectErr)
}

func selectorOf(selector *metav1.LabelSelector) (labels.Selector, error) {
	if selector == nil {
		return labels.Everything(), nil
	}
	return metav1.LabelSelectorAsSelector(selector)
}

// GetMatchResources implements [matching.MatchCriteria].
func (m *Match) GetMatchResources() v1.MatchResources { return m.resources }

// GetParsedNamespaceSelector implements [matching.MatchCriteria].
func (m *Match) GetParsedNamespaceSelector() (labels.Selector, error) { return m.namespaces, nil }

// GetParsedObjectSelector implements [matching.MatchCriteria].
func (m *Match) GetParsedObjectSelector() (labels.Selector, error) { return m.objects, nil }

// Matches reports whether the rules and the selectors pick the request.
func (r *Review) Matches(m *Match) bool {
	return r.matches(m)
}

// IsCoveredBy is [Review.Matches] without the selectors.
func (r *Review) IsCoveredBy(m *Match) bool {
	return r.matches(rulesOnly{&m.resources})
}

func (r *Review) matches(criteria matching.MatchCriteria) bool {
	matches, _, _, err := r.matcher.Matches(r.Attributes, r.interfaces, criteria)
	return matches && err == nil
}
