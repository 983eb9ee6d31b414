package admission

import (
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// policyEngines names the products that enforce policies of their own, by API group.
var policyEngines = map[string]string{
	"kyverno.io":                "Kyverno",
	"policies.kyverno.io":       "Kyverno",
	"templates.gatekeeper.sh":   "Gatekeeper",
	"constraints.gatekeeper.sh": "Gatekeeper",
	"mutations.gatekeeper.sh":   "Gatekeeper",
	"policies.kubewarden.io":    "Kubewarden",
	"policy.jspolicy.com":       "jsPolicy",
	"policy.sigstore.dev":       "Sigstore",
}

// inertKinds are the engines' kinds that neither refuse nor change an object.
var inertKinds = []string{
	"PolicyException", "CleanupPolicy", "ClusterCleanupPolicy", "DeletingPolicy", "NamespacedDeletingPolicy",
	"GeneratingPolicy", "NamespacedGeneratingPolicy", "GlobalContextEntry", "PolicyServer", "TrustRoot",
}

// IsOfOtherEngine reports whether an object is of a kind of a product that enforces policies of its own.
func IsOfOtherEngine(o *object.Object) bool {
	return policyEngines[o.Group] != ""
}

// NotRun warns if an object is a policy of a kind that precast does not run.
func NotRun(o *object.Object) finding.List {
	engine, kind := policyEngines[o.Group], strings.TrimPrefix(o.Kind, "Namespaced")
	switch {
	case engine == "" || slices.Contains(inertKinds, o.Kind):
		return nil
	case o.Group == "mutations.gatekeeper.sh", engine == "Kyverno" && kind == "MutatingPolicy":
		return notRun("precast does not run " + engine + "'s mutations")
	case o.Group == "kyverno.io" && kind == "ValidatingPolicy":
		return finding.List{finding.NewError(webhook.RuleUnstorable, finding.Field("apiVersion"),
			"the group kyverno.io has no kind "+o.Kind, "Write policies.kyverno.io/v1.")}
	case engine == "Gatekeeper", engine == "Kyverno" && kind == "ValidatingPolicy":
		return nil
	case engine == "Kyverno" && kind == "ImageValidatingPolicy":
		return notRun("checking an image's signature needs the network")
	case o.Group == "kyverno.io":
		return notRun("Kyverno has deprecated the kind " + o.Kind +
			" in favour of ValidatingPolicy")
	}
	return notRun("precast does not run " + engine + "'s policies of this kind")
}

// NotRunAmongPolicies is NotRun for an object that the user gave as a policy,
// and so expects to be run. It also covers webhooks, and engines that precast has not heard of.
func (c *Cluster) NotRunAmongPolicies(o *object.Object) finding.List {
	_, known := c.catalog.Lookup(o.Group, o.Kind)
	switch {
	case IsOfOtherEngine(o):
		return NotRun(o)
	case o.Group == policyGroup && strings.HasSuffix(o.Kind, "WebhookConfiguration") && c.webhookObject(o.ID) == nil:
		return notRun("precast calls no webhook")
	case !known && o.Group != policyGroup && strings.HasSuffix(o.Kind, "Policy") &&
		!strings.HasSuffix(o.Kind, "AdmissionPolicy"):
		return notRun("precast does not run policies of this kind")
	}
	return nil
}

func notRun(why string) finding.List {
	return finding.List{webhook.NotRun("kind", why)}
}
