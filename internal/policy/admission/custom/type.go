package custom

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission/strict"
)

// Type is one version of a custom kind. The zero Type is a kind whose
// definition is not at hand: it takes objects as they are.
type Type struct {
	// Scale is nil when the kind has no scale subresource.
	Scale *apiextensions.CustomResourceSubresourceScale

	schema         *structural.Structural
	create         rest.RESTCreateStrategy
	update, status rest.RESTUpdateStrategy
}

func newType(crd *apiextensions.CustomResourceDefinition, gvk schema.GroupVersionKind) (*Type, error) {
	definition, err := apiextensions.GetSchemaForVersion(crd, gvk.Version)
	if err != nil {
		return nil, err
	}
	subresources, err := apiextensions.GetSubresourcesForVersion(crd, gvk.Version)
	if err != nil {
		return nil, err
	}
	if subresources == nil {
		subresources = &apiextensions.CustomResourceSubresources{}
	}
	t := &Type{Scale: subresources.Scale}
	if t.schema, err = structural.NewStructural(definition.OpenAPIV3Schema); err != nil {
		return nil, err
	}
	// Pruning writes to the default values, which the versions share.
	t.schema = t.schema.DeepCopy()
	if err := defaulting.PruneDefaults(t.schema); err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(definition.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	var statusValidator validation.SchemaValidator
	if status, ok := definition.OpenAPIV3Schema.Properties["status"]; ok && subresources.Status != nil {
		if statusValidator, _, err = validation.NewSchemaValidator(&status); err != nil {
			return nil, err
		}
	}
	strategy := customresource.NewStrategy(nil, crd.Spec.Scope == apiextensions.NamespaceScoped, gvk,
		validator, statusValidator, t.schema, subresources.Status, subresources.Scale, nil)
	t.create, t.update = strategy, strategy
	if subresources.Status != nil {
		t.status = customresource.NewStatusStrategy(strategy)
	}
	return t, nil
}

// HasStatus reports whether the status is out of reach of a write to the object itself.
func (t *Type) HasStatus() bool {
	return t.status != nil
}

// Present returns a new object as policies see it when it is created: pruned,
// and with its defaults. With keepStatus, the status that content has stays.
func (t *Type) Present(content map[string]any, keepStatus bool) (map[string]any, problem.List) {
	presented := runtime.DeepCopyJSON(content)
	problems := coerceMetadata(presented)
	if problems.Refuses() || t.schema == nil {
		return presented, problems
	}
	for _, path := range pruning.PruneWithOptions(presented, t.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		problems = append(problems, t.pruned(content, path))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(presented, t.schema)
	if err := objectmeta.Coerce(nil, presented, t.schema, false, false); err != nil {
		return nil, append(problems, problem.FromFieldErrors(ruleSchema, schemaResolution, field.ErrorList{err})...)
	}
	defaulting.Default(presented, t.schema)
	if t.HasStatus() && !keepStatus {
		delete(presented, "status")
	}
	return presented, problems
}

// pruned is the warning about a field of content that the schema does not have.
func (t *Type) pruned(content map[string]any, path string) problem.Problem {
	s, key, known := t.schema, "", []string(nil)
	for _, step := range fieldpath.Steps(content, path) {
		if s == nil {
			break
		}
		name, isKey := step.(string)
		key, known = name, slices.Sorted(maps.Keys(s.Properties))
		switch child, declared := s.Properties[name]; {
		case !isKey:
			s = s.Items
		case declared:
			s = &child
		case s.AdditionalProperties != nil:
			s = s.AdditionalProperties.Structural
		}
	}
	return dropped(strict.UnknownField(path, key, known))
}

// dropped turns an unknown field into a warning. Only a client that asks for
// strict validation, as kubectl does, has a custom resource refused for one.
func dropped(p problem.Problem) problem.Problem {
	p.Message, p.Warning = p.Message+": kubectl refuses it, and other clients lose it", true
	return p
}

const (
	ruleSchema       = "kubernetes/crd-schema"
	schemaResolution = "Change the object so that it fits the schema and the rules of its CustomResourceDefinition."
)

// Validate applies the schema and its CEL rules to a presented object. Old is nil for a new one.
func (t *Type) Validate(ctx context.Context, presented, old map[string]any, subresource string) problem.List {
	current, previous := &unstructured.Unstructured{Object: presented}, &unstructured.Unstructured{Object: old}
	var errs field.ErrorList
	switch {
	case t.schema == nil:
		return problem.FromMetadataErrors(metavalidation.ValidateObjectMetaAccessor(
			current, current.GetNamespace() != "", metavalidation.NameIsDNSSubdomain, field.NewPath("metadata")))
	case old == nil:
		errs = t.create.Validate(ctx, current)
	case subresource == "status":
		errs = t.status.ValidateUpdate(ctx, current, previous)
	default:
		errs = t.update.ValidateUpdate(ctx, current, previous)
	}
	return problem.FromFieldErrors(ruleSchema, schemaResolution, errs)
}
