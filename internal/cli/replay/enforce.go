package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/net"

	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/policy/admission"
)

// A server takes up to a second to act on a binding. A probe's binding is written
// last, so once the probe behaves as it should, so do the bindings before it.
const (
	probeName    = "precast-replay"
	policyAPI    = "admissionregistration.k8s.io/v1"
	bindingsPath = "/apis/" + policyAPI + "/validatingadmissionpolicybindings"
)

// probePolicy objects to a ConfigMap of its own name, and to nothing else.
func probePolicy(name string, paramKind any) *object.Object {
	return newObject(policyAPI, "ValidatingAdmissionPolicy", "", name, fields{"spec": fields{
		"paramKind": paramKind,
		"matchConstraints": fields{"resourceRules": []any{fields{
			"apiGroups": []any{""}, "apiVersions": []any{"v1"}, "operations": []any{"CREATE"}, "resources": []any{"configmaps"}, "resourceNames": []any{name},
		}}},
		"validations": []any{fields{"expression": "false"}},
	}})
}

func probeBinding(name string, paramRef any) *object.Object {
	return newObject(policyAPI, "ValidatingAdmissionPolicyBinding", "", name, fields{"spec": fields{
		"policyName": name, "paramRef": paramRef, "validationActions": []any{"Warn"},
	}})
}

// probe returns the warnings and the error of a dry run that only a probe's policy of this name is meant for.
func (x *session) probe(ctx context.Context, name string) ([]net.WarningHeader, error) {
	body := newObject("v1", "ConfigMap", "default", name, fields{}).Content
	result := x.request("POST", "/api/v1/namespaces/default/configmaps", body).Param("dryRun", "All").Do(ctx)
	return result.Warnings(), result.Error()
}

func (x *session) awaitEnforcement(ctx context.Context, wanted bool) error {
	return await(ctx, "the server to act on the bindings", func(ctx context.Context) (bool, error) {
		warnings, _ := x.probe(ctx, probeName)
		return wanted == slices.ContainsFunc(warnings, func(w net.WarningHeader) bool { return strings.Contains(w.Text, "'"+probeName+"'") }), nil
	})
}

// enforce puts the policies into force.
func (x *session) enforce(ctx context.Context) error {
	if x.enforced {
		return nil
	}
	x.enforced = true
	for _, binding := range append(slices.Clone(x.bindings), probeBinding(probeName, nil)) {
		if _, err := x.do(ctx, "POST", bindingsPath, sendable(binding, admission.Target{})); err != nil {
			return fmt.Errorf("storing %s: %w", binding.ID, err)
		}
		x.bound = append(x.bound, binding.Name)
	}
	return x.awaitEnforcement(ctx, true)
}

// lift takes the policies out of force.
func (x *session) lift(ctx context.Context) error {
	if !x.enforced {
		return nil
	}
	var errs []error
	for _, name := range x.bound {
		_, err := x.do(ctx, "DELETE", bindingsPath+"/"+name, nil)
		errs = append(errs, err)
	}
	x.enforced, x.bound = false, nil
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("removing the bindings: %w", err)
	}
	return x.awaitEnforcement(ctx, false)
}

// watchParams waits until the server can read a policy's params, and has it go on watching them.
// A server stops its watch with the last policy that needs it, and never restarts that of a built-in kind.
func (x *session) watchParams(ctx context.Context, policy *object.Object) error {
	kind := object.Map(policy.Content, "spec", "paramKind")
	if kind == nil || !x.cluster.Serves(object.Text(kind, "apiVersion"), object.Text(kind, "kind")) {
		return nil
	}
	id := object.IDOf(kind)
	name := probeName + "-" + strings.ToLower(strings.Trim(id.Kind+"."+strings.ReplaceAll(object.Text(kind, "apiVersion"), "/", "."), "."))
	keep := x.store
	if _, isBuiltin := catalog.Builtin().Lookup(id.Group, id.Kind); isBuiltin {
		keep = x.ensure
	}
	probe := probePolicy(name, kind)
	if x.ensured[probe.ID] {
		return nil
	}
	if err := errors.Join(keep(ctx, probe), keep(ctx, probeBinding(name, fields{"name": name, "parameterNotFoundAction": "Deny"}))); err != nil {
		return err
	}
	x.ensured[probe.ID] = true
	return await(ctx, "the server to read params of the kind "+id.Kind, func(ctx context.Context) (bool, error) {
		_, err := x.probe(ctx, name)
		return err != nil && strings.Contains(err.Error(), "no params found"), nil
	})
}
