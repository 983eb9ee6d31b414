package gatekeeper

import (
	"errors"
	"slices"

	"github.com/open-policy-agent/gatekeeper/v3/pkg/wildcard"
	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8sadmission "k8s.io/apiserver/pkg/admission"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// installation is which requests Gatekeeper gets, and which objects it keeps for data.inventory.
type installation struct {
	// objects are those that say so.
	objects  []*object.Object
	problems finding.List
	webhook  *admission.Match
	// isAssumed is set if the cluster does not show the webhook's configuration.
	isAssumed bool
	// excluded holds patterns of namespaces, by the process that leaves them out.
	excluded map[string][]wildcard.Wildcard
	// synced is empty if nothing says which kinds are kept.
	synced []schema.GroupKind
}

func isConfig(o *object.Object) bool {
	return o.Group == configGroup && o.Kind == "Config"
}

func installationOf(objects []*object.Object) installation {
	in := installation{isAssumed: true, excluded: map[string][]wildcard.Wildcard{}}
	in.webhook, _ = admission.NewMatch(usualWebhook())
	for _, o := range objects {
		switch {
		case isConfig(o) && o.Name != "config":
			in.problems = append(in.problems,
				o.Place(refusal("metadata.name", errors.New(`a Config must have the name "config"`)))...)
		case isConfig(o):
			in.objects = append(in.objects, o)
			in.addSynced(object.List(o.Content, "spec", "sync", "syncOnly"))
			in.addExcluded(object.List(o.Content, "spec", "match"))
		case o.Group == syncSetGroup:
			in.objects = append(in.objects, o)
			in.addSynced(object.List(o.Content, "spec", "gvks"))
		case o.Kind == "ValidatingWebhookConfiguration":
			if match := webhookIn(o); match != nil {
				in.objects, in.webhook, in.isAssumed = append(in.objects, o), match, false
			}
		}
	}
	return in
}

// usualWebhook is that of Gatekeeper's own manifests, but for its operations, which [installation.sends] narrows.
func usualWebhook() v1.MatchResources {
	all := []string{"*"}
	return v1.MatchResources{
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "admission.gatekeeper.sh/ignore", Operator: metav1.LabelSelectorOpDoesNotExist},
			{
				Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn,
				Values: []string{"gatekeeper-system"},
			},
		}},
		ResourceRules: []v1.NamedRuleWithOperations{{RuleWithOperations: v1.RuleWithOperations{
			Operations: []v1.OperationType{v1.OperationAll},
			Rule: v1.Rule{APIGroups: all, APIVersions: all, Resources: []string{
				"*", "*/scale", "*/proxy", "services/status", "pods/ephemeralcontainers", "pods/resize",
				"pods/eviction",
				"pods/binding", "pods/exec", "pods/attach", "pods/portforward",
			}},
		}}},
	}
}

// webhookIn returns nil if a configuration is not Gatekeeper's. Admission reports one that is not valid.
func webhookIn(o *object.Object) *admission.Match {
	for _, content := range object.List(o.Content, "webhooks") {
		var w v1.ValidatingWebhook
		if object.Text(content, "name") != enforcementPoints[0] ||
			runtime.DefaultUnstructuredConverter.FromUnstructured(object.Map(content), &w) != nil {
			continue
		}
		resources := v1.MatchResources{NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector}
		for _, rule := range w.Rules {
			resources.ResourceRules = append(resources.ResourceRules,
				v1.NamedRuleWithOperations{RuleWithOperations: rule})
		}
		if match, err := admission.NewMatch(resources); err == nil {
			return match
		}
	}
	return nil
}

func (in *installation) addSynced(entries []any) {
	for _, entry := range entries {
		in.synced = append(in.synced,
			schema.GroupKind{Group: object.Text(entry, "group"), Kind: object.Text(entry, "kind")})
	}
}

func (in *installation) addExcluded(entries []any) {
	for _, entry := range entries {
		for _, process := range object.List(entry, "processes") {
			for _, namespace := range object.List(entry, "excludedNamespaces") {
				name := object.Text(process)
				in.excluded[name] = append(in.excluded[name], wildcard.Wildcard(object.Text(namespace)))
			}
		}
	}
}

func (in *installation) excludes(process, namespace string) bool {
	isMatch := func(pattern wildcard.Wildcard) bool { return pattern.Matches(namespace) }
	return slices.ContainsFunc(in.excluded[process], isMatch) || slices.ContainsFunc(in.excluded["*"], isMatch)
}

func (in *installation) isCalledFor(review *admission.Review) bool {
	return review.Matches(in.webhook) && !in.excludes("webhook", review.GetNamespace())
}

// sends reports whether a template gets a request's operation. Gatekeeper gets no deletions and connections unless it
// is installed to, and a template that names such an operation shows that it is.
func (in *installation) sends(t *template, review *admission.Review) bool {
	operation := review.GetOperation()
	if slices.Contains(t.operations, v1.OperationType(operation)) {
		return true
	}
	isSent := !in.isAssumed || operation == k8sadmission.Create || operation == k8sadmission.Update
	return isSent && (len(t.operations) == 0 || slices.Contains(t.operations, v1.OperationAll))
}

// inventoryOf returns data.inventory.
func (in *installation) inventoryOf(objects []admission.Stored) map[string]any {
	inventory := map[string]any{}
	for _, o := range objects {
		id := object.IDOf(o.Content)
		isSynced := len(in.synced) == 0 || slices.Contains(in.synced, schema.GroupKind{Group: id.Group, Kind: id.Kind})
		if isSynced && !in.excludes("sync", id.Namespace) {
			namesakesIn(inventory, o.Content)[id.Name] = o.Content
		}
	}
	return inventory
}

// namesakesIn returns the map of an inventory that holds, by name, the objects of one's kind and namespace.
// It adds the map if there is none.
func namesakesIn(inventory, content map[string]any) map[string]any {
	keys := []string{"cluster"}
	if namespace := object.Text(content, "metadata", "namespace"); namespace != "" {
		keys = []string{"namespace", namespace}
	}
	for _, key := range append(keys, object.Text(content, "apiVersion"), object.Text(content, "kind")) {
		if inventory[key] == nil {
			inventory[key] = map[string]any{}
		}
		inventory = object.Map(inventory[key])
	}
	return inventory
}
