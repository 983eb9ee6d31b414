package admission

import (
	"encoding/json"
	"slices"
	"sync"

	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8sadmission "k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"

	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// Webhook is a policy engine that a server calls once its own policies have run.
type Webhook struct {
	// Objects are all that its verdicts depend on, unless ReadsCluster is set.
	Objects      []*object.Object
	ReadsCluster bool
	Policies     []*WebhookPolicy
	// Review must be safe for concurrent use.
	Review func(*Review) error
}

// WebhookPolicy is a policy or a constraint that is in force.
type WebhookPolicy struct {
	Source *object.Object
	// Text is all of its code and parameters, in lower case.
	Text string
	// Validations holds its expressions. It is empty for a constraint, which passes or fails as a whole.
	Validations []string
	// Match is nil for a constraint, which names kinds and not resources.
	Match *Match
}

// AddWebhook must come before any request.
func (c *Cluster) AddWebhook(w *Webhook) {
	c.webhooks = append(c.webhooks, w)
	for _, p := range w.Policies {
		c.webhookPolicies[p.Source.ID] = p
	}
}

// HasWebhooks reports whether another engine has policies in force.
func (c *Cluster) HasWebhooks() bool {
	return len(c.webhooks) > 0
}

// Stored is an object as a server holds it.
type Stored struct {
	Resource schema.GroupResource
	Content  map[string]any
}

// Stored returns the objects of the kinds that the cluster knows.
func (c *Cluster) Stored() (stored []Stored) {
	defer c.Emulate()()
	for _, o := range c.objects {
		if r, err := c.resourceOf(o); err == nil {
			if content := c.storedParam(r, o); content != nil {
				stored = append(stored, Stored{r.gvr().GroupResource(), content})
			}
		}
	}
	return stored
}

// Review is a request on its way through the webhooks.
type Review struct {
	k8sadmission.Attributes
	// Object and Old are as the server would store them. One of them may be nil.
	Object, Old map[string]any
	// Namespace is nil for an object that is in none.
	Namespace *corev1.Namespace

	// encoded returns the [webhook.Request].
	encoded    func() []byte
	cluster    *Cluster
	call       *call
	result     *Result
	matcher    *matching.Matcher
	interfaces k8sadmission.ObjectInterfaces
}

func (c *Cluster) callWebhooks(call *call, result *Result) (err error) {
	if !c.HasWebhooks() || call.resource.gvk.Group == policyGroup {
		return nil
	}
	current := result.Object
	if result.Problems.HasErrors() && call.Object != nil {
		current = asSample(call, result)
	}
	r := &Review{
		Attributes: call.attributes(asObject(current), asObject(result.Old)),
		Object:     current, Old: result.Old, cluster: c, call: call, result: result,
		matcher: c.matcher(call), interfaces: call.objectInterfaces(),
	}
	r.encoded = sync.OnceValue(r.encode)
	if call.target.Namespace != "" {
		if r.Namespace, err = c.namespace(call); err != nil {
			return err
		}
	}
	for _, w := range c.webhooks {
		if err := w.Review(r); err != nil {
			return err
		}
	}
	return nil
}

// asSample returns an object that no server would send on, as the engines' own tools would see it:
// without the nulls that stand for its missing fields.
func asSample(call *call, result *Result) map[string]any {
	if result.Object == nil {
		return call.resource.applied(call.Object)
	}
	return object.Map(withoutNulls(result.Object))
}

func withoutNulls(value any) any {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return value
	}
	kept := make(map[string]any, len(fields))
	for key, field := range fields {
		if field != nil {
			kept[key] = withoutNulls(field)
		}
	}
	return kept
}

// encode cannot fail, as the objects were decoded from JSON.
func (r *Review) encode() []byte {
	request := plugincel.CreateAdmissionRequest(r.Attributes, metav1.GroupVersionResource(r.GetResource()),
		metav1.GroupVersionKind(r.GetKind()))
	request.UID = fixedUID
	if r.Object != nil {
		request.Object.Raw, _ = json.Marshal(r.Object)
	}
	if r.Old != nil {
		request.OldObject.Raw, _ = json.Marshal(r.Old)
	}
	data, _ := json.Marshal(webhook.Request{Admission: request, Namespace: r.Namespace})
	return data
}

// NeedsNamespace notes that a policy's verdict rests on the labels of the request's Namespace.
func (r *Review) NeedsNamespace(policy *WebhookPolicy) {
	isNoted := slices.ContainsFunc(r.result.Problems, func(p finding.Finding) bool {
		return p.Rule == RuleAssumedNamespace
	})
	if !isNoted && r.cluster.assumesNamespace(r.call) {
		r.result.Problems = append(r.result.Problems, assumedFor(policy.Source.Name, r.call))
	}
}

// Record adds a policy's verdict to the result. Each violation becomes a copy of like, under each of the actions.
func (r *Review) Record(policy *WebhookPolicy, verdict webhook.Verdict, actions []v1.ValidationAction, like Like) {
	if verdict.IsSkipped {
		return
	}
	result, source := r.result, policy.Source
	result.Matched = true
	check := func(validation int, passed bool) {
		result.Checks = append(result.Checks, Check{source.Name, validation, passed, source.ID})
	}
	if len(policy.Validations) == 0 {
		check(-1, len(verdict.Violations) == 0)
	}
	for i := range verdict.Passed {
		check(i, true)
	}
	for _, violation := range verdict.Violations {
		f := Failure{
			Policy: source.Name, Kind: source.Kind, Source: source.ID, Reason: string(like.Reason),
			Message: violation.Message, Validation: violation.Validation, Doubt: like.Doubt,
		}
		if f.Validation >= 0 {
			f.Expression = like.Expressions[f.Validation]
		}
		if f.Validation >= 0 && !violation.IsError {
			check(f.Validation, false)
		}
		result.add(f, actions)
	}
	for key, value := range verdict.AuditAnnotations {
		result.annotate(source.Name+"/"+key, value)
	}
}

// Like is what the failures of one verdict share.
type Like struct {
	Reason metav1.StatusReason
	// Expressions are the validations as they ran, which may be a rewriting of the policy's own.
	Expressions []string
	Doubt       string
}

// NotFound is the doubt about a policy that looked for something which the cluster may have, and its files lack.
func NotFound(what string) string {
	return "it did not find " + what + ": if the cluster has that, put a copy among the policies"
}

func (c *Cluster) webhookObject(id object.ID) *object.Object {
	for _, w := range c.webhooks {
		if i := slices.IndexFunc(w.Objects, func(o *object.Object) bool { return o.ID == id }); i >= 0 {
			return w.Objects[i]
		}
	}
	return nil
}
