package builtin

import (
	"maps"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-run/precast/internal/core/object"
)

const defaultCPUUtilization = 80

func defaultAutoscaler(v any) {
	switch v := v.(type) {
	case *autoscalingv1.HorizontalPodAutoscalerSpec:
		fillPointer(&v.MinReplicas, 1)
		fillPointer(&v.TargetCPUUtilizationPercentage, defaultCPUUtilization)
	case *autoscalingv2.HorizontalPodAutoscalerSpec:
		fillPointer(&v.MinReplicas, 1)
		if len(v.Metrics) == 0 {
			v.Metrics = []autoscalingv2.MetricSpec{{
				Type: autoscalingv2.ResourceMetricSourceType,
				Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{
					Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(defaultCPUUtilization)),
				}},
			}}
		}
	case *autoscalingv2.HorizontalPodAutoscalerBehavior:
		double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
		fourPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
		defaultScaling(&v.ScaleUp, fourPods, double)
		defaultScaling(&v.ScaleDown, double)
		fillPointer(&v.ScaleUp.StabilizationWindowSeconds, 0)
	}
}

func defaultScaling(rules **autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) {
	fillPointer(rules, autoscalingv2.HPAScalingRules{})
	fillPointer(&(*rules).SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	if (*rules).Policies == nil {
		(*rules).Policies = policies
	}
}

// ConvertAutoscaler returns a presented HorizontalPodAutoscaler in the kind's
// other version. It leaves out the annotations in which v1 keeps v2's settings.
func ConvertAutoscaler(content map[string]any) map[string]any {
	const cpuTarget = "targetCPUUtilizationPercentage"
	spec, status := maps.Clone(object.Map(content, "spec")), maps.Clone(object.Map(content, "status"))
	converted := maps.Clone(content)
	converted["spec"], converted["status"] = spec, status

	if content["apiVersion"] == "autoscaling/v1" {
		converted["apiVersion"] = "autoscaling/v2"
		spec["metrics"] = []any{map[string]any{"type": "Resource", "resource": map[string]any{
			"name": "cpu", "target": map[string]any{"type": "Utilization", "averageUtilization": spec[cpuTarget]},
		}}}
		delete(spec, cpuTarget)
		return converted
	}
	converted["apiVersion"] = "autoscaling/v1"
	for _, metric := range object.List(spec, "metrics") {
		target := object.Get(metric, "resource", "target", "averageUtilization")
		if target != nil && object.Text(metric, "resource", "name") == "cpu" {
			fillKey(&spec, cpuTarget, target)
		}
	}
	delete(spec, "metrics")
	delete(spec, "behavior")
	return converted
}
