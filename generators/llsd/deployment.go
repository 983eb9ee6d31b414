package llsd

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/precast-run/precast/generators"
)

// Paths in the Deployment.
const (
	podOutput       = "spec.template.spec"
	containerOutput = podOutput + ".containers[0]"
)

const (
	probePeriodSeconds = 10
	// startupSeconds allows for a server that downloads an embedding model before it listens.
	startupSeconds = 600
	// progressDeadlineSeconds adds time to pull an image of several gigabytes.
	progressDeadlineSeconds = startupSeconds + 600
)

// pod is the pod template while its parts are added.
type pod struct {
	corev1.PodTemplateSpec
	server corev1.Container
	traces []generators.Trace
	// configFile is where the server reads its config, or empty for the image's own.
	configFile string
	// servesTLS is set when the config gives the server a certificate.
	servesTLS bool
	// imagePath is the field that chose the server's image.
	imagePath string
	// install is nil unless the pod has external providers.
	install *install
}

func (p *pod) trace(output, input string) {
	p.traces = append(p.traces, trace(output, input))
}

// restartOn puts a content hash on the pod, so that a change of content rolls it.
func (p *pod) restartOn(name, hash string) {
	metav1.SetMetaDataAnnotation(&p.ObjectMeta, "configmap.hash/"+name, hash)
}

func (b *builder) addDeployment() {
	p := b.newPod()
	b.mountStorage(p)
	bundle := b.caBundle(p)
	b.mountConfig(p, bundle)
	b.addPodOverrides(p)
	b.setEnv(p, bundle != nil)
	b.setCommand(p)
	b.setResources(p)
	b.setProbes(p)
	b.spread(p)
	p.Spec.Containers = []corev1.Container{p.server}
	b.secure(p)
	b.addInitContainers(p)

	deployment := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: b.meta(b.in.Name),
		Spec: appsv1.DeploymentSpec{
			Selector:                &metav1.LabelSelector{MatchLabels: b.selector()},
			Template:                p.PodTemplateSpec,
			ProgressDeadlineSeconds: new(int32(progressDeadlineSeconds)),
		},
	}
	// A count in Git would undo each of the autoscaler's decisions.
	if b.server.Autoscaling == nil {
		deployment.Spec.Replicas = new(b.in.Spec.Replicas)
	}
	// A new pod could not attach the volume while the old one holds it.
	if b.server.Storage != nil {
		deployment.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	}
	b.Add(deployment, p.traces...)
}

func (b *builder) newPod() *pod {
	image, imagePath := b.image()
	return &pod{
		imagePath: imagePath,
		PodTemplateSpec: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: b.selector()},
			Spec: corev1.PodSpec{
				ServiceAccountName:            b.podServiceAccount(),
				TerminationGracePeriodSeconds: b.server.PodOverrides.TerminationGracePeriodSeconds,
			},
		},
		server: corev1.Container{
			Name:                     b.server.ContainerSpec.Name,
			Image:                    image,
			Ports:                    []corev1.ContainerPort{{ContainerPort: b.port()}},
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		},
		traces: []generators.Trace{
			trace("spec.replicas", "spec.replicas"),
			trace(podOutput+".serviceAccountName", overridesPath+".serviceAccountName"),
			trace(podOutput+".terminationGracePeriodSeconds", overridesPath+".terminationGracePeriodSeconds"),
			trace(containerOutput, containerPath),
			trace(containerOutput+".image", imagePath),
			trace(containerOutput+".ports", containerPath+".port"),
		},
	}
}

// setProbes adds no liveness probe: a server that is busy with a long request is not dead.
func (b *builder) setProbes(p *pod) {
	port := intstr.FromInt32(b.port())
	handler := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/v1/health", Port: port}}
	// Whether the certificate is used depends on how the image starts, so only the port is certain.
	if p.servesTLS {
		handler = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: port}}
	}
	p.server.StartupProbe = &corev1.Probe{
		ProbeHandler: handler, PeriodSeconds: probePeriodSeconds, TimeoutSeconds: probePeriodSeconds,
		FailureThreshold: startupSeconds / probePeriodSeconds,
	}
	p.server.ReadinessProbe = &corev1.Probe{
		ProbeHandler: handler, PeriodSeconds: probePeriodSeconds, TimeoutSeconds: probePeriodSeconds, FailureThreshold: 3,
	}
}
