package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	templatesv1 "github.com/open-policy-agent/frameworks/constraint/pkg/apis/templates/v1"
	"github.com/open-policy-agent/frameworks/constraint/pkg/apis/templates/v1alpha1"
	"github.com/open-policy-agent/frameworks/constraint/pkg/apis/templates/v1beta1"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/crds"
	"github.com/open-policy-agent/frameworks/constraint/pkg/core/templates"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	v1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// template is what a ConstraintTemplate says, before its code is compiled.
type template struct {
	problems finding.List
	// definition is the CRD of its constraints. It is nil if the template has errors.
	definition *object.Object
	// operations are those that it is limited to, if it is.
	operations     []v1.OperationType
	readsInventory bool
	// clusterKinds are the kinds with no namespace that it looks up by name.
	clusterKinds []string
	// code is in lower case.
	code string
}

func readTemplate(o *object.Object) *template {
	versionless, problems := decodeTemplate(o)
	if problems.HasErrors() {
		return &template{problems: problems}
	}
	definition, err := definitionOf(versionless)
	if err != nil {
		return &template{problems: append(problems, refusal("spec.crd", err))}
	}
	code := fmt.Sprintf("%v", object.Get(o.Content, "spec", "targets"))
	t := &template{
		problems: problems, definition: definition, operations: versionless.Spec.Targets[0].Operations,
		code: strings.ToLower(code),
	}
	if celIndex(versionless) >= 0 {
		t.problems = append(t.problems, unknownKeys(versionless)...)
		return t
	}
	t.readsInventory = strings.Contains(t.code, "inventory")
	for _, match := range clusterLookup.FindAllStringSubmatch(code, -1) {
		t.clusterKinds = append(t.clusterKinds, match[1])
	}
	return t
}

var clusterLookup = regexp.MustCompile(`inventory\.cluster(?:\.\w+|\[[^]]+\])(?:\.|\[")([A-Z]\w+)`)

// doubtAmong is set if the template looks for a kind that a platform may bring, and the objects have none of it.
func (t *template) doubtAmong(objects []*object.Object) string {
	for _, kind := range t.clusterKinds {
		if !slices.ContainsFunc(objects, func(o *object.Object) bool { return o.Kind == kind }) {
			return admission.NotFound("any " + kind)
		}
	}
	return ""
}

type versionedTemplate interface {
	ToVersionless() (*templates.ConstraintTemplate, error)
}

func decodeTemplate(o *object.Object) (*templates.ConstraintTemplate, finding.List) {
	versioned := map[string]versionedTemplate{
		"v1": &templatesv1.ConstraintTemplate{}, "v1beta1": &v1beta1.ConstraintTemplate{},
		"v1alpha1": &v1alpha1.ConstraintTemplate{},
	}[strings.TrimPrefix(object.Text(o.Content, "apiVersion"), templateGroup+"/")]
	if versioned == nil {
		return nil, finding.List{finding.NewError(webhook.RuleUnstorable, finding.Field("apiVersion"),
			"Gatekeeper has no such version of ConstraintTemplate", "Write "+templateGroup+"/v1.")}
	}
	problems := webhook.Decode(o, versioned)
	for i, target := range object.List(o.Content, "spec", "targets") {
		for j, code := range object.List(target, "code") {
			if at := fmt.Sprintf("spec.targets[%d].code[%d]", i, j); object.Map(code, "source") == nil {
				problems = append(problems, refusal(at, errors.New("the code has no source")))
			}
		}
	}
	if problems.HasErrors() {
		return nil, problems
	}
	versionless, err := versioned.ToVersionless()
	if err != nil {
		return nil, append(problems, refusal("spec.crd", err))
	}
	if err := crds.ValidateTargets(versionless); err != nil {
		return nil, append(problems, refusal("spec.targets", err))
	}
	if kind := versionless.Spec.CRD.Spec.Names.Kind; o.Name != strings.ToLower(kind) {
		problems = append(problems, finding.NewError(webhook.RuleUnstorable, finding.Field("metadata.name"),
			fmt.Sprintf("Gatekeeper refuses a template whose name is not its kind, %q, in lower case", kind),
			"Correct the name, or spec.crd.spec.names.kind."))
	}
	return versionless, problems
}

func refusal(path string, err error) finding.Finding {
	return finding.NewError(webhook.RuleUnstorable, finding.Field(path), "Gatekeeper refuses it: "+err.Error(),
		"Correct it: until then it protects nothing.")
}

func definitionOf(t *templates.ConstraintTemplate) (*object.Object, error) {
	internal, err := crds.CreateCRD(t, crds.CreateSchema(t, &target.K8sValidationTarget{}))
	if err != nil {
		return nil, err
	}
	if err := crds.ValidateCRD(context.Background(), internal); err != nil {
		return nil, err
	}
	definition := &apiextensionsv1.CustomResourceDefinition{}
	err = apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(internal,
		definition, nil)
	if err != nil {
		return nil, err
	}
	definition.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(definition)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	return object.New(content, nil), nil
}

// celIndex returns the place of a template's CEL among its code, or -1. Gatekeeper prefers that to the Rego.
func celIndex(t *templates.ConstraintTemplate) int {
	return slices.IndexFunc(t.Spec.Targets[0].Code, func(code templates.Code) bool { return code.Engine == celEngine })
}
