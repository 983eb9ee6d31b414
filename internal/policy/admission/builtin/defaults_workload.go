package builtin

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const revisionHistoryLimit = 10

func defaultWorkload(v any) {
	switch v := v.(type) {
	case *appsv1.DeploymentSpec:
		fillPointer(&v.Replicas, 1)
		fillPointer(&v.RevisionHistoryLimit, revisionHistoryLimit)
		fillPointer(&v.ProgressDeadlineSeconds, 600)
		fill(&v.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
		if v.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
			fillPointer(&v.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
			fillPointer(&v.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
			fillPointer(&v.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		}
	case *appsv1.DaemonSetSpec:
		fillPointer(&v.RevisionHistoryLimit, revisionHistoryLimit)
		fill(&v.UpdateStrategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
		if v.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			fillPointer(&v.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
			fillPointer(&v.UpdateStrategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
			fillPointer(&v.UpdateStrategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
		}
	case *appsv1.StatefulSetSpec:
		defaultStatefulSet(v)
	case *appsv1.ReplicaSetSpec:
		fillPointer(&v.Replicas, 1)
	case *corev1.ReplicationController:
		fillPointer(&v.Spec.Replicas, 1)
		if v.Spec.Template != nil {
			inherit(&v.Spec.Selector, v.Spec.Template.Labels)
			inherit(&v.Labels, v.Spec.Template.Labels)
		}
	case *batchv1.Job:
		defaultJob(&v.Spec)
		inherit(&v.Labels, v.Spec.Template.Labels)
	case *batchv1.PodFailurePolicyOnPodConditionsPattern:
		fill(&v.Status, corev1.ConditionTrue)
	case *batchv1.CronJobSpec:
		fill(&v.ConcurrencyPolicy, batchv1.AllowConcurrent)
		fillPointer(&v.Suspend, false)
		fillPointer(&v.SuccessfulJobsHistoryLimit, 3)
		fillPointer(&v.FailedJobsHistoryLimit, 1)
	}
}

// inherit shares the map, as the server does: the labels that it later adds to
// a Job's template show on a Job that had no labels of its own.
func inherit(labels *map[string]string, from map[string]string) {
	if len(*labels) == 0 {
		*labels = from
	}
}

func defaultStatefulSet(spec *appsv1.StatefulSetSpec) {
	fillPointer(&spec.Replicas, 1)
	fillPointer(&spec.RevisionHistoryLimit, revisionHistoryLimit)
	fill(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)

	strategy := &spec.UpdateStrategy
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		fillPointer(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate != nil {
		fillPointer(&strategy.RollingUpdate.Partition, 0)
	}

	fillPointer(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	for i := range spec.VolumeClaimTemplates {
		spec.VolumeClaimTemplates[i].APIVersion, spec.VolumeClaimTemplates[i].Kind = "v1", "PersistentVolumeClaim"
	}
}

// defaultJob is for a Job alone: a CronJob's template gets none of this.
func defaultJob(spec *batchv1.JobSpec) {
	if spec.Parallelism == nil {
		fillPointer(&spec.Completions, 1)
	}
	fillPointer(&spec.Parallelism, 1)
	if spec.BackoffLimitPerIndex != nil {
		fillPointer(&spec.BackoffLimit, math.MaxInt32)
	}
	fillPointer(&spec.BackoffLimit, 6)
	if spec.PodFailurePolicy != nil {
		fillPointer(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	fillPointer(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	fillPointer(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	fillPointer(&spec.Suspend, false)
	fillPointer(&spec.ManualSelector, false)
}
