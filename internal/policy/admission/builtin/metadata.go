package builtin

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-run/precast/internal/core/object"
)

// Validate checks the metadata of a presented object and of its pod template.
// A server's rules for the other fields of built-in kinds cannot be imported.
func (t Type) Validate(presented map[string]any) field.ErrorList {
	if _, ok := t.goType.FieldByName("ObjectMeta"); !ok || strings.HasSuffix(t.gvk.Kind, "Review") {
		return nil
	}
	u, path := &unstructured.Unstructured{Object: presented}, field.NewPath("metadata")
	errs := validation.ValidateObjectMetaAccessor(u, u.GetNamespace() != "", t.nameRule(), path)
	for i, name := range u.GetFinalizers() {
		if !strings.Contains(name, "/") && !slices.Contains(standardFinalizers, name) && t.gvk.Kind != "CustomResourceDefinition" {
			errs = append(errs, field.Invalid(path.Child("finalizers").Index(i), name, "name is neither a standard finalizer name nor is it fully qualified"))
		}
	}
	// The names of the Jobs that it makes have eleven characters more, and become labels.
	if t.gvk.Kind == "CronJob" && len(u.GetName()) > 52 {
		errs = append(errs, field.Invalid(path.Child("name"), u.GetName(), "must be no more than 52 characters"))
	}
	if keys := object.PodSpecKeys(object.IDOf(presented)); len(keys) > 1 {
		keys = keys[:len(keys)-1]
		template := &unstructured.Unstructured{Object: object.Map(presented, keys...)}
		path := field.NewPath(keys[0], keys[1:]...).Child("metadata")
		errs = append(errs, metavalidation.ValidateLabels(template.GetLabels(), path.Child("labels"))...)
		errs = append(errs, validation.ValidateAnnotations(template.GetAnnotations(), path.Child("annotations"))...)
	}
	return errs
}

var standardFinalizers = []string{"kubernetes", metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}

func (t Type) nameRule() validation.ValidateNameFunc {
	switch t.gvk.Kind {
	case "Service":
		if t.minor < 36 {
			return validation.NameIsDNS1035Label
		}
		return validation.NameIsDNSLabel
	case "Namespace", "StatefulSet":
		return validation.NameIsDNSLabel
	case "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "PodDisruptionBudget", "CertificateSigningRequest",
		"ClusterTrustBundle", "Event", "IPAddress", "CSIDriver", "LeaseCandidate", "StorageVersion":
		return func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
	}
	return validation.NameIsDNSSubdomain
}
