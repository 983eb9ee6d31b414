package kyverno

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"github.com/kyverno/sdk/extensions/cel/compiler"
	"github.com/kyverno/sdk/extensions/cel/libs/resource"
	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/cel/lazy"

	"github.com/precast-run/precast/internal/check/admission/webhook"
)

// program is a compiled policy. It lives in a worker.
type program struct {
	spec       policySpec
	conditions []cel.Program
	variables  map[string]cel.Program
	// messages lines up with validations, and has nil where the message is no expression.
	validations, messages []cel.Program
	annotations           map[string]cel.Program
	exceptions            []exception
}

type exception struct {
	namedException
	conditions []cel.Program
}

// Judge implements [webhook.Program]. Like Kyverno it stops at the first validation that does not hold, and it takes
// an error in one for a violation whatever the failure policy is.
func (p *program) Judge(ctx context.Context, request *webhook.Request) (verdict webhook.Verdict, err error) {
	input, err := inputOf(request)
	if err != nil {
		return verdict, err
	}
	cluster := &lookups{Request: request}
	input[compiler.ResourceKey] = resource.Context{ContextInterface: cluster}
	applies, err := p.applies(ctx, input)
	if err != nil {
		return failed(verdict, -1, err, cluster), nil
	}
	if !applies {
		return webhook.Verdict{IsSkipped: true}, nil
	}
	input[compiler.VariablesKey] = p.lazyVariables(ctx, input)
	for i, validation := range p.validations {
		holds, err := evaluate[bool](ctx, validation, input)
		if err != nil {
			return failed(verdict, i, err, cluster), nil
		}
		if !holds {
			verdict.Violations = []webhook.Violation{{Validation: i, Message: p.message(ctx, i, input)}}
			break
		}
		verdict.Passed++
	}
	verdict.AuditAnnotations = map[string]string{}
	for key, annotation := range p.annotations {
		if value, _ := evaluate[string](ctx, annotation, input); value != "" {
			verdict.AuditAnnotations[key] = value
		}
	}
	return verdict, nil
}

func failed(verdict webhook.Verdict, validation int, err error, cluster *lookups) webhook.Verdict {
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err); ok {
		return webhook.Verdict{Stopped: cancelled.Message}
	}
	verdict.Missing = cluster.missing
	verdict.Violations = []webhook.Violation{{Validation: validation, Message: "error: " + err.Error(), IsError: true}}
	return verdict
}

func inputOf(request *webhook.Request) (map[string]any, error) {
	// The objects are decoded already.
	admission := *request.Admission
	admission.Object, admission.OldObject = runtime.RawExtension{}, runtime.RawExtension{}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&admission)
	if err != nil {
		return nil, err
	}
	var namespace map[string]any
	if request.Namespace != nil {
		if namespace, err = runtime.DefaultUnstructuredConverter.ToUnstructured(request.Namespace); err != nil {
			return nil, err
		}
	}
	fields[compiler.ObjectKey], fields[compiler.OldObjectKey] = orNull(request.Object), orNull(request.OldObject)
	return map[string]any{
		compiler.ObjectKey: orNull(request.Object), compiler.OldObjectKey: orNull(request.OldObject),
		compiler.RequestKey: fields, compiler.NamespaceObjectKey: orNull(namespace),
	}, nil
}

func orNull(content map[string]any) any {
	if content == nil {
		return nil
	}
	return content
}

// applies is false if a condition does not hold, or an exception lifts the whole policy.
// It adds to the input what the other exceptions allow.
func (p *program) applies(ctx context.Context, input map[string]any) (bool, error) {
	images, values := []string{}, []string{}
	var failure error
	for _, e := range p.exceptions {
		isMatch, err := p.allHold(ctx, e.conditions, input)
		if err != nil {
			failure = errors.Join(failure, fmt.Errorf("in a condition of the PolicyException %s: %w", e.Name, err))
		}
		if !isMatch {
			continue
		}
		if len(e.Spec.Images)+len(e.Spec.AllowedValues) == 0 {
			return false, nil
		}
		images, values = append(images, e.Spec.Images...), append(values, e.Spec.AllowedValues...)
	}
	if failure != nil {
		return false, failure
	}
	input[compiler.ExceptionsKey] = map[string][]string{"allowedImages": images, "allowedValues": values}
	return p.allHold(ctx, p.conditions, input)
}

// allHold lets a condition that is false outweigh one that fails.
func (p *program) allHold(ctx context.Context, conditions []cel.Program, input map[string]any) (bool, error) {
	var failure error
	for _, condition := range conditions {
		holds, err := evaluate[bool](ctx, condition, input)
		if err == nil && !holds {
			return false, nil
		}
		failure = errors.Join(failure, err)
	}
	if p.spec.FailurePolicy == v1.Ignore {
		return failure == nil, nil
	}
	return failure == nil, failure
}

func (p *program) lazyVariables(ctx context.Context, input map[string]any) *lazy.MapValue {
	variables := lazy.NewMapValue(compiler.VariablesType)
	for name, variable := range p.variables {
		variables.Append(name, func(*lazy.MapValue) ref.Val {
			value, _, err := variable.ContextEval(ctx, input)
			if err != nil {
				return types.WrapErr(err)
			}
			return value
		})
	}
	return variables
}

func (p *program) message(ctx context.Context, validation int, input map[string]any) string {
	written := p.spec.Validations[validation]
	message := written.Message
	if expression := p.messages[validation]; expression != nil {
		var err error
		if message, err = evaluate[string](ctx, expression, input); err != nil {
			message = "its messageExpression failed: " + err.Error()
		}
	}
	return cmp.Or(strings.TrimSpace(message), "failed expression: "+strings.TrimSpace(written.Expression))
}

func evaluate[T any](ctx context.Context, expression cel.Program, input map[string]any) (result T, err error) {
	value, _, err := expression.ContextEval(ctx, input)
	if err != nil {
		return result, err
	}
	result, isRightType := value.Value().(T)
	if !isRightType {
		return result, fmt.Errorf("the expression gave a %s, and not a %T", value.Type().TypeName(), result)
	}
	return result, nil
}
