package llsd

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/precast-run/precast/generators"
)

const (
	autoscalingPath  = serverPath + ".autoscaling"
	budgetPath       = serverPath + ".podDisruptionBudget"
	defaultCPUTarget = 80
)

func (b *builder) addAutoscaler() {
	scaling := b.server.Autoscaling
	if scaling == nil {
		return
	}
	minimum, minimumPath := max(1, scaling.MinReplicas), autoscalingPath+".minReplicas"
	if b.in.Spec.Replicas > minimum {
		minimum, minimumPath = b.in.Spec.Replicas, "spec.replicas"
	}
	if scaling.MaxReplicas < minimum {
		b.Problems = append(b.Problems, generators.Problem{
			Rule: "llsd/autoscaling", Path: minimumPath,
			Message:    fmt.Sprintf("the autoscaler's minimum, %d, is above maxReplicas, %d", minimum, scaling.MaxReplicas),
			Resolution: "Raise maxReplicas, or lower this. The minimum is the greater of spec.replicas and minReplicas.",
			Related:    []generators.Related{{Path: autoscalingPath + ".maxReplicas", Note: "the maximum is set here"}},
		})
	}
	var metrics []autoscalingv2.MetricSpec
	cpu, memory := scaling.TargetCPUUtilizationPercentage, scaling.TargetMemoryUtilizationPercentage
	if cpu == nil && memory == nil {
		cpu = new(int32(defaultCPUTarget))
	}
	if cpu != nil {
		metrics = append(metrics, utilization(corev1.ResourceCPU, cpu))
	}
	if memory != nil {
		metrics = append(metrics, utilization(corev1.ResourceMemory, memory))
	}
	b.Add(&autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"},
		ObjectMeta: b.meta(b.in.Name + "-hpa"),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: b.in.Name},
			MinReplicas:    &minimum,
			MaxReplicas:    scaling.MaxReplicas,
			Metrics:        metrics,
		},
	}, from(autoscalingPath), trace("spec.minReplicas", minimumPath), trace("spec.maxReplicas", autoscalingPath+".maxReplicas"))
}

func utilization(name corev1.ResourceName, percent *int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
		Name: name, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: percent},
	}}
}

func (b *builder) addDisruptionBudget() {
	budget, source := b.server.PodDisruptionBudget, budgetPath
	if budget == nil {
		if b.in.Spec.Replicas <= 1 {
			return
		}
		budget, source = &PodDisruptionBudget{}, "spec.replicas"
	}
	spec := policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: b.selector()}, MinAvailable: budget.MinAvailable, MaxUnavailable: budget.MaxUnavailable,
	}
	switch {
	case spec.MinAvailable != nil && spec.MaxUnavailable != nil:
		b.Error("llsd/disruption-budget", budgetPath+".maxUnavailable", "the budget has both minAvailable and maxUnavailable",
			"Keep one. In an override, set the other to null.")
	case spec.MinAvailable == nil && spec.MaxUnavailable == nil:
		spec.MaxUnavailable = new(intstr.FromInt32(1))
	}
	b.Add(&policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: b.meta(b.in.Name + "-pdb"),
		Spec:       spec,
	}, from(source), trace("spec", source))
}
