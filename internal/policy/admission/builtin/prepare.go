package builtin

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// prepare makes the changes that come between defaults and policies: those of
// the admission plugins that are on by default, and of the kind's storage.
func (t Type) prepare(typed any, stored bool) {
	if meta, ok := typed.(metav1.Object); ok && t.countsGenerations() && meta.GetGeneration() == 0 {
		meta.SetGeneration(1)
	}
	switch v := typed.(type) {
	case *corev1.Pod:
		preparePod(v)
	case *corev1.Service:
		allocate(&v.Spec)
	case *corev1.Namespace:
		add(&v.Spec.Finalizers, corev1.FinalizerKubernetes)
	case *corev1.PersistentVolume:
		add(&v.Finalizers, "kubernetes.io/pv-protection")
		fillPointer(&v.Status.LastPhaseTransitionTime, v.CreationTimestamp)
	case *corev1.PersistentVolumeClaim:
		add(&v.Finalizers, "kubernetes.io/pvc-protection")
		mirrorDataSource(&v.Spec)
		// A claim gets its phase only when it is read back from storage.
		if !stored {
			v.Status.Phase = ""
		}
	case *appsv1.DaemonSet:
		fillKey(&v.Annotations, appsv1.DeprecatedTemplateGeneration, "1")
	case *batchv1.Job:
		generateSelector(v)
		if stored {
			inherit(&v.Labels, v.Spec.Template.Labels)
		}
	}
}

func (t Type) countsGenerations() bool {
	switch t.gvk.Kind {
	case "Pod":
		return t.minor >= 33
	case "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController", "Job", "CronJob", "PodTemplate",
		"NetworkPolicy", "Ingress", "IngressClass", "EndpointSlice", "PodDisruptionBudget", "PriorityClass",
		"CustomResourceDefinition", "FlowSchema", "PriorityLevelConfiguration", "DeviceClass", "ResourceSlice":
		return true
	}
	return t.gvk.Group == "admissionregistration.k8s.io"
}

func add[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

func mirrorDataSource(spec *corev1.PersistentVolumeClaimSpec) {
	if source := spec.DataSource; source != nil {
		fillPointer(&spec.DataSourceRef, corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	} else if ref := spec.DataSourceRef; ref != nil && ref.Namespace == nil {
		spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name}
	}
}

func generateSelector(job *batchv1.Job) {
	if *job.Spec.ManualSelector {
		return
	}
	for _, prefix := range []string{"", "batch.kubernetes.io/"} {
		fillKey(&job.Spec.Template.Labels, prefix+"job-name", job.Name)
		fillKey(&job.Spec.Template.Labels, prefix+"controller-uid", string(job.UID))
	}
	fillPointer(&job.Spec.Selector, metav1.LabelSelector{})
	fillKey(&job.Spec.Selector.MatchLabels, batchv1.ControllerUidLabel, string(job.UID))
}
