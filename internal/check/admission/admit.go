package admission

import (
	"cmp"
	"context"
	"strings"
	"sync"

	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8sadmission "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/precast-run/precast/internal/check/admission/celpolicy"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// Admit returns the cluster's verdict on a request. The error is an
// *UnknownKindError, or says why no client could make such a request.
func (c *Cluster) Admit(ctx context.Context, request Request) (*Result, error) {
	call, err := c.resolve(request)
	if err != nil {
		return nil, err
	}
	subject := call.Subject()
	result := &Result{Verdict: Allow, ID: object.ID{
		Group: subject.Group, Kind: subject.Kind, Namespace: call.target.Namespace, Name: call.target.Name,
	}}
	candidates := c.candidates(call)
	if len(candidates) == 0 && !call.AlwaysValidate && !c.HasWebhooks() {
		return result, nil
	}
	defer c.Emulate()()
	ctx = celpolicy.WithRecursionGuard(ctx)
	w := &write{Cluster: c, call: call, policies: candidates, result: result}
	reachesPolicies := w.runOnce(ctx)
	if call.Object != nil && !result.Problems.HasErrors() {
		result.Problems = append(result.Problems, tooLarge(call, result.Object)...)
	}
	if reachesPolicies && (call.KeepGoing || !result.Problems.HasErrors()) {
		result.Problems = append(result.Problems, c.assumedNamespace(call, candidates)...)
		err = cmp.Or(c.validate(ctx, call, candidates, result), c.callWebhooks(call, result))
	} else if call.KeepGoing && call.Operation == Create && call.resource.unserved() != nil {
		// A constraint may be about that very version.
		err = c.callWebhooks(call, result)
	}
	c.weighDenials(call, result)
	result.Decide()
	return result, cmp.Or(err, ctx.Err())
}

// validate runs the validating policies on the result's objects.
func (c *Cluster) validate(ctx context.Context, call *call, policies []*boundPolicy, result *Result) error {
	d := dispatch{
		cluster: c, call: call, result: result,
		attributes: call.attributes(asObject(result.Object), asObject(result.Old)),
		dispatcher: validating.NewDispatcher(callAuthorizer{c, call}, generic.NewPolicyMatcher(c.matcher(call))),
	}
	for _, p := range policies {
		if p.Validating == nil {
			continue
		}
		if err := d.run(ctx, p); err != nil {
			return err
		}
	}
	if d.converted {
		result.Problems = append(result.Problems, c.webhookConversion(call.resource)...)
	}
	return nil
}

func (c *Cluster) matcher(call *call) *matching.Matcher {
	return matching.NewMatcher(namespaceLister{sync.OnceValues(func() (*corev1.Namespace, error) {
		return c.namespace(call)
	})}, nil)
}

// exempt reports whether a server keeps a kind from policies, so that they cannot lock it up.
func exempt(kind schema.GroupKind) bool {
	switch kind.Group {
	case policyGroup:
		return strings.Contains(kind.Kind, "AdmissionPolicy")
	case "authentication.k8s.io", "authorization.k8s.io":
		return true
	}
	return false
}

// candidates returns the policies whose rules cover a call. It leaves selectors
// for later, since defaults can add labels, and so needs no presented object.
func (c *Cluster) candidates(call *call) []*boundPolicy {
	if len(c.policies) == 0 || exempt(call.resource.gvk.GroupKind()) {
		return nil
	}
	matcher, attributes, interfaces := matching.NewMatcher(nil, nil), call.attributes(nil, nil), call.objectInterfaces()
	covers := func(match *v1.MatchResources) bool {
		if match == nil {
			return true
		}
		matches, _, _, err := matcher.Matches(attributes, interfaces, rulesOnly{match})
		return matches || err != nil
	}
	var candidates []*boundPolicy
	for _, p := range c.policies {
		if !covers(p.Match) {
			continue
		}
		for _, b := range p.bindings {
			// A policy that is misconfigured fails before its bindings are looked at.
			if p.misconfigured() || covers(b.Match) {
				candidates = append(candidates, p)
				break
			}
		}
	}
	return candidates
}

func (p *boundPolicy) misconfigured() bool {
	return p.ParamKind != nil && p.paramResource == nil
}

type rulesOnly struct{ match *v1.MatchResources }

func (r rulesOnly) GetMatchResources() v1.MatchResources { return *r.match }
func (rulesOnly) GetParsedNamespaceSelector() (labels.Selector, error) {
	return labels.Everything(), nil
}
func (rulesOnly) GetParsedObjectSelector() (labels.Selector, error) { return labels.Everything(), nil }

func (c *call) attributes(current, old runtime.Object) k8sadmission.Attributes {
	kind := c.resource.gvk
	if c.hasBody {
		kind = gvkOf(c.Object)
	}
	var options runtime.Object
	switch c.Operation {
	case Create:
		options = &metav1.CreateOptions{}
	case Update:
		options = &metav1.UpdateOptions{}
	case Delete:
		options = &metav1.DeleteOptions{}
	}
	if options != nil {
		name := string(c.Operation[:1]) + strings.ToLower(string(c.Operation[1:])) + "Options"
		options.GetObjectKind().SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind(name))
	}
	who := &user.DefaultInfo{Name: c.User.Name, UID: c.User.UID, Groups: c.User.Groups, Extra: c.User.Extra}
	return k8sadmission.NewAttributesRecord(current, old, kind, c.namespace(), c.target.Name,
		c.target.Resource, c.Subresource, k8sadmission.Operation(c.Operation), options, false, who)
}

func asObject(content map[string]any) runtime.Object {
	if content == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: content}
}

// webhookConversion warns when a policy saw an object in a version that only a webhook can make.
func (c *Cluster) webhookConversion(r *resource) finding.List {
	if r.definition == nil {
		return nil
	}
	if definition, _ := c.engine.definition(r.definition, c.minor); definition == nil || !definition.ConvertsByWebhook {
		return nil
	}
	return finding.List{finding.NewWarning("policy/webhook-conversion", finding.Field("apiVersion"),
		"a policy matches another version of the kind, "+
			"and saw the object without the changes of the conversion webhook",
		"Write the object in the version that the policy names.")}
}
