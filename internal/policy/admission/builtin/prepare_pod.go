package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	// A server ends the volume's name with five random characters.
	tokenVolume = "kube-api-access-xxxxx"
	tokenPath   = "/var/run/secrets/kubernetes.io/serviceaccount"
)

// systemPriorities are the classes that every cluster has.
var systemPriorities = map[string]int32{"": 0, "system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

func preparePod(pod *corev1.Pod) {
	spec := &pod.Spec
	fill(&spec.ServiceAccountName, "default")
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	if spec.AutomountServiceAccountToken == nil || *spec.AutomountServiceAccountToken {
		mountToken(spec)
	}
	tolerate(spec, corev1.TaintNodeNotReady)
	tolerate(spec, corev1.TaintNodeUnreachable)
	fillPointer(&spec.Priority, systemPriorities[spec.PriorityClassName])
	fillPointer(&spec.PreemptionPolicy, corev1.PreemptLowerPriority)

	fill(&pod.Status.Phase, corev1.PodPending)
	fill(&pod.Status.QOSClass, qualityOfService(spec))
}

func mountToken(spec *corev1.PodSpec) {
	mounted := false
	for _, c := range containers(spec) {
		if !slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == tokenPath }) {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: tokenVolume, MountPath: tokenPath, ReadOnly: true})
			mounted = true
		}
	}
	if !mounted {
		return
	}
	volume := corev1.Volume{Name: tokenVolume}
	volume.Projected = &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(int64(3607))}},
		{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"},
			Items:                []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
		}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
			{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}},
		}}},
	}}
	Default(&volume)
	spec.Volumes = append(spec.Volumes, volume)
}

func tolerate(spec *corev1.PodSpec, taint string) {
	for _, t := range spec.Tolerations {
		if (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "") {
			return
		}
	}
	spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
		Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
	})
}

func qualityOfService(spec *corev1.PodSpec) corev1.PodQOSClass {
	asksForAny, guaranteed := false, true
	for _, c := range containers(spec) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := c.Resources.Requests[name], c.Resources.Limits[name]
			asksForAny = asksForAny || !request.IsZero() || !limit.IsZero()
			guaranteed = guaranteed && !limit.IsZero() && limit.Equal(request)
		}
	}
	switch {
	case !asksForAny:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
