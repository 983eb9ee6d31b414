// Package custom presents and validates custom resources with the code that a
// server builds from their CustomResourceDefinition.
package custom

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-run/precast/internal/core/problem"
	"github.com/precast-run/precast/internal/policy/admission/strict"
)

const (
	ruleDefinition       = "kubernetes/invalid-crd"
	definitionResolution = "Correct the CustomResourceDefinition: a server would refuse to store it."
)

// Definition is a CustomResourceDefinition that a server would store.
type Definition struct {
	// ConvertsByWebhook is set when only a cluster can convert between the versions.
	ConvertsByWebhook bool
	versions          map[string]func() (*Type, error)
}

// Compile returns the definition in content, or the reasons to refuse it.
func Compile(content map[string]any) (*Definition, problem.List) {
	var external apiextensionsv1.CustomResourceDefinition
	if problems := strict.Decode(content, &external); len(problems) > 0 {
		return nil, problems
	}
	external.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&external)
	crd := &apiextensions.CustomResourceDefinition{}
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&external, crd, nil); err != nil {
		return nil, problem.List{{Rule: ruleDefinition, Path: "spec", Message: err.Error(), Resolution: definitionResolution}}
	}
	crd.Namespace = ""
	if errs := validation.ValidateCustomResourceDefinition(context.Background(), crd); len(errs) > 0 {
		for _, err := range errs {
			err.Field = writtenPath(err.Field)
		}
		return nil, problem.FromFieldErrors(ruleDefinition, definitionResolution, errs)
	}

	d := &Definition{
		ConvertsByWebhook: crd.Spec.Conversion.Strategy == apiextensions.WebhookConverter,
		versions:          map[string]func() (*Type, error){},
	}
	for _, version := range crd.Spec.Versions {
		gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
		d.versions[version.Name] = sync.OnceValues(func() (*Type, error) { return newType(crd, gvk) })
	}
	return d, nil
}

// Type returns one of the definition's versions, which it compiles on first use.
func (d *Definition) Type(version string) (*Type, error) {
	compile, ok := d.versions[version]
	if !ok {
		return nil, fmt.Errorf("the CustomResourceDefinition has no version %q", version)
	}
	return compile()
}

// writtenPath undoes the server's move of a schema that all versions share to the top of the spec.
func writtenPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "spec.validation."); ok {
		return "spec.versions[0].schema." + rest
	}
	return path
}
