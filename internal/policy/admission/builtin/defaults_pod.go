package builtin

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func defaultPodPart(v any) {
	switch v := v.(type) {
	case *corev1.Pod:
		defaultPod(&v.Spec)
	case *corev1.PodSpec:
		fill(&v.DNSPolicy, corev1.DNSClusterFirst)
		fill(&v.RestartPolicy, corev1.RestartPolicyAlways)
		fill(&v.SchedulerName, corev1.DefaultSchedulerName)
		fillPointer(&v.SecurityContext, corev1.PodSecurityContext{})
		fillPointer(&v.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		fill(&v.ServiceAccountName, v.DeprecatedServiceAccount)
		v.DeprecatedServiceAccount = v.ServiceAccountName
		roundUp(v.Overhead)
	case *corev1.EphemeralContainerCommon:
		defaultPodPart((*corev1.Container)(v))
	case *corev1.Container:
		fill(&v.ImagePullPolicy, pullPolicy(v.Image))
		fill(&v.TerminationMessagePath, corev1.TerminationMessagePathDefault)
		fill(&v.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	case *corev1.ContainerPort:
		fill(&v.Protocol, corev1.ProtocolTCP)
	case *corev1.ResourceRequirements:
		roundUp(v.Limits, v.Requests)
	case *corev1.Probe:
		fill(&v.TimeoutSeconds, 1)
		fill(&v.PeriodSeconds, 10)
		fill(&v.SuccessThreshold, 1)
		fill(&v.FailureThreshold, 3)
	case *corev1.HTTPGetAction:
		fill(&v.Path, "/")
		fill(&v.Scheme, corev1.URISchemeHTTP)
	case *corev1.GRPCAction:
		fillPointer(&v.Service, "")
	case *corev1.ObjectFieldSelector:
		fill(&v.APIVersion, "v1")
	}
}

// defaultPod sets what a Pod gets and a pod template does not.
func defaultPod(spec *corev1.PodSpec) {
	fillPointer(&spec.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
	for _, c := range containers(spec) {
		for name, limit := range c.Resources.Limits {
			fillKey(&c.Resources.Requests, name, limit.DeepCopy())
		}
		if spec.HostNetwork {
			for i := range c.Ports {
				fill(&c.Ports[i].HostPort, c.Ports[i].ContainerPort)
			}
		}
	}
}

func containers(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// pullPolicy is Always for the tag "latest", which an image with no tag and no digest implies.
func pullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	repository, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	parses := repository != "" && repository == strings.ToLower(repository)
	if parses && (tag == "latest" || !tagged && !pinned) {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

// roundUp drops precision below a thousandth.
func roundUp(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, quantity := range list {
			quantity.RoundUp(resource.Milli)
			list[name] = quantity
		}
	}
}

func defaultVolume(v any) {
	const fileMode = 0o644
	switch v := v.(type) {
	case *corev1.Volume:
		fill(&v.VolumeSource, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	case *corev1.SecretVolumeSource:
		fillPointer(&v.DefaultMode, fileMode)
	case *corev1.ConfigMapVolumeSource:
		fillPointer(&v.DefaultMode, fileMode)
	case *corev1.DownwardAPIVolumeSource:
		fillPointer(&v.DefaultMode, fileMode)
	case *corev1.ProjectedVolumeSource:
		fillPointer(&v.DefaultMode, fileMode)
	case *corev1.ServiceAccountTokenProjection:
		fillPointer(&v.ExpirationSeconds, 3600)
	case *corev1.HostPathVolumeSource:
		fillPointer(&v.Type, corev1.HostPathUnset)
	case *corev1.ISCSIVolumeSource:
		fill(&v.ISCSIInterface, "default")
	case *corev1.ISCSIPersistentVolumeSource:
		fill(&v.ISCSIInterface, "default")
	case *corev1.RBDVolumeSource:
		defaultRBD(&v.RBDPool, &v.RadosUser, &v.Keyring)
	case *corev1.RBDPersistentVolumeSource:
		defaultRBD(&v.RBDPool, &v.RadosUser, &v.Keyring)
	case *corev1.AzureDiskVolumeSource:
		fillPointer(&v.CachingMode, corev1.AzureDataDiskCachingReadWrite)
		fillPointer(&v.Kind, corev1.AzureSharedBlobDisk)
		fillPointer(&v.FSType, "ext4")
		fillPointer(&v.ReadOnly, false)
	case *corev1.PersistentVolumeClaim:
		fill(&v.Status.Phase, corev1.ClaimPending)
	case *corev1.PersistentVolumeClaimSpec:
		fillPointer(&v.VolumeMode, corev1.PersistentVolumeFilesystem)
		roundUp(v.Resources.Limits, v.Resources.Requests)
	case *corev1.PersistentVolume:
		fill(&v.Status.Phase, corev1.VolumePending)
		fill(&v.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
		fillPointer(&v.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		roundUp(v.Spec.Capacity)
	}
}

func defaultRBD(pool, user, keyring *string) {
	fill(pool, "rbd")
	fill(user, "admin")
	fill(keyring, "/etc/ceph/keyring")
}
