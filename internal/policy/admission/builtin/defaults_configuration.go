package builtin

import (
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func defaultConfiguration(v any) {
	switch v := v.(type) {
	case *corev1.Secret:
		fill(&v.Type, corev1.SecretTypeOpaque)
		for key, text := range v.StringData {
			delete(v.Data, key)
			fillKey(&v.Data, key, []byte(text))
		}
		v.StringData = nil
	case *corev1.Namespace:
		fill(&v.Status.Phase, corev1.NamespaceActive)
		delete(v.Labels, corev1.LabelMetadataName)
		fillKey(&v.Labels, corev1.LabelMetadataName, v.Name)
	case *corev1.LimitRangeItem:
		defaultLimitRange(v)
	case *corev1.ResourceQuotaSpec:
		roundUp(v.Hard)
	case *rbacv1.RoleRef:
		fill(&v.APIGroup, rbacv1.GroupName)
	case *rbacv1.Subject:
		if v.Kind == rbacv1.UserKind || v.Kind == rbacv1.GroupKind {
			fill(&v.APIGroup, rbacv1.GroupName)
		}
	case *storagev1.StorageClass:
		fillPointer(&v.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		fillPointer(&v.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	case *schedulingv1.PriorityClass:
		fillPointer(&v.PreemptionPolicy, corev1.PreemptLowerPriority)
	case *apiextensionsv1.CustomResourceDefinition:
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(v)
	case *admissionregistrationv1.ValidatingAdmissionPolicySpec:
		fillPointer(&v.FailurePolicy, admissionregistrationv1.Fail)
	case *admissionregistrationv1.MatchResources:
		fillPointer(&v.MatchPolicy, admissionregistrationv1.Equivalent)
		fillPointer(&v.NamespaceSelector, metav1.LabelSelector{})
		fillPointer(&v.ObjectSelector, metav1.LabelSelector{})
	case *admissionregistrationv1.Rule:
		fillPointer(&v.Scope, admissionregistrationv1.AllScopes)
	}
}

func defaultLimitRange(item *corev1.LimitRangeItem) {
	if item.Type == corev1.LimitTypeContainer {
		for name, quantity := range item.Max {
			fillKey(&item.Default, name, quantity)
		}
		for _, source := range []corev1.ResourceList{item.Default, item.Min} {
			for name, quantity := range source {
				fillKey(&item.DefaultRequest, name, quantity)
			}
		}
	}
	roundUp(item.Max, item.Min, item.Default, item.DefaultRequest, item.MaxLimitRequestRatio)
}
