package admission

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8sadmission "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// dispatch runs one call through the server's dispatcher. That reports only the
// first denial, so it is given one binding at a time and its validator is watched.
type dispatch struct {
	cluster    *Cluster
	call       *call
	attributes k8sadmission.Attributes
	dispatcher generic.Dispatcher[validating.PolicyHook]
	result     *Result
	// converted is set once a policy has seen the object in another version.
	converted bool
}

func (d *dispatch) run(ctx context.Context, p *boundPolicy) error {
	hook := withParams(*p.Validating, d.cluster, p)
	if hook.ConfigurationError != nil {
		return d.configurationError(d.dispatch(ctx, hook, nil), p.Name, "")
	}
	annotations := map[string][]string{}
	for _, b := range p.bindings {
		watched := &watchedValidator{Validator: p.Validating.Evaluator}
		hook.Bindings = []*v1.ValidatingAdmissionPolicyBinding{b.Validating}
		hook.Evaluator = watched
		err := d.dispatch(ctx, hook, annotations)
		if len(watched.results) == 0 {
			if err := d.configurationError(err, p.Name, b.Name); err != nil {
				return err
			}
		}
		for _, outcome := range watched.results {
			d.record(p, b, outcome)
		}
		d.converted = d.converted || watched.converted
	}
	for key, values := range annotations {
		d.result.annotate(key, strings.Join(values, ", "))
	}
	return nil
}

func (d *dispatch) dispatch(ctx context.Context, hook validating.PolicyHook, annotations map[string][]string) error {
	return d.dispatcher.Dispatch(ctx, annotator{d.attributes, annotations}, d.call.objectInterfaces(),
		[]validating.PolicyHook{hook})
}

// configurationError records a denial that came before any validation ran, and returns any other error.
func (d *dispatch) configurationError(err error, policy, binding string) error {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0 {
		return err
	}
	_, message, _ := strings.Cut(status.ErrStatus.Details.Causes[0].Message, " denied request: ")
	d.result.Matched = true
	d.result.Denials = append(d.result.Denials, Failure{
		Policy: policy, Binding: binding, Reason: string(status.ErrStatus.Reason), Message: message, Validation: -1,
	})
	return nil
}

func (d *dispatch) record(p *boundPolicy, b binding, outcome outcome) {
	r := d.result
	failure := func(reason metav1.StatusReason, message string, validation int) Failure {
		return Failure{
			Policy: p.Name, Binding: b.Name, Reason: string(cmp.Or(reason, metav1.StatusReasonInvalid)),
			Message: message, Param: outcome.param, Validation: validation,
		}
	}
	r.Matched = r.Matched || len(outcome.Decisions) > 0 || len(outcome.AuditAnnotations) > 0
	// An error in the conditions, or a spent budget, gives one decision for the whole policy.
	perValidation := outcome.AuditAnnotations != nil
	for i, decision := range outcome.Decisions {
		if !perValidation {
			i = -1
		} else if decision.Evaluation != validating.EvalError {
			r.Checks = append(r.Checks,
				Check{Policy: p.Name, Validation: i, Passed: decision.Action == validating.ActionAdmit})
		}
		if decision.Action != validating.ActionDeny {
			continue
		}
		r.add(failure(decision.Reason, decision.Message, i), b.Validating.Spec.ValidationActions)
	}
	for _, annotation := range outcome.AuditAnnotations {
		if annotation.Action == validating.AuditAnnotationActionError {
			r.Denials = append(r.Denials, failure("", annotation.Error, -1))
		}
	}
}

// watchedValidator keeps the results that it gives the dispatcher, one for each param.
type watchedValidator struct {
	validating.Validator
	results   []outcome
	converted bool
}

type outcome struct {
	validating.ValidateResult
	param string
}

func (w *watchedValidator) Validate(ctx context.Context, matched schema.GroupVersionResource,
	attributes *k8sadmission.VersionedAttributes,
	params runtime.Object, namespace *corev1.Namespace, budget int64, authz authorizer.UnconditionalAuthorizer,
) validating.ValidateResult {
	result := outcome{ValidateResult: w.Validator.Validate(ctx, matched, attributes, params, namespace, budget, authz)}
	if p, ok := params.(param); ok {
		result.param = path.Join(p.GetNamespace(), p.GetName())
	}
	w.results = append(w.results, result)
	w.converted = attributes.VersionedKind != attributes.GetKind()
	return result.ValidateResult
}

// annotator collects the policies' own audit annotations, which the stock attributes keep to themselves.
type annotator struct {
	k8sadmission.Attributes
	values map[string][]string
}

func (a annotator) AddAnnotation(key, value string) error {
	if key != "validation.policy.admission.k8s.io/validation_failure" && !slices.Contains(a.values[key], value) {
		a.values[key] = append(a.values[key], value)
	}
	return nil
}
