package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-run/precast/internal/systems/provider"
)

var providersSection = section{
	key:     "providers",
	title:   "External providers",
	columns: []string{"NAMESPACE", "SERVER", "POD", "PROVIDER", "PHASE", "MESSAGE"},
	collect: collectProviders,
}

// providerRow is one provider in one pod. Pod is empty for a server that has none.
type providerRow struct {
	Namespace     string `json:"namespace"`
	Server        string `json:"server"`
	Pod           string `json:"pod"`
	ProviderID    string `json:"providerId"`
	Image         string `json:"image"`
	InitContainer string `json:"initContainerName"`
	providerState
}

type providerState struct {
	Phase   providerPhase `json:"phase"`
	Message string        `json:"message"`
	Since   metav1.Time   `json:"lastTransitionTime,omitzero"`
}

type providerPhase string

const (
	providerPending    providerPhase = "Pending"
	providerInstalling providerPhase = "Installing"
	providerReady      providerPhase = "Ready"
	providerFailed     providerPhase = "Failed"
)

func (r providerRow) cells() []string {
	return []string{r.Namespace, r.Server, cmp.Or(r.Pod, "-"), r.ProviderID, string(r.Phase), r.Message}
}

func (r providerRow) failed() bool { return r.Phase == providerFailed }

func collectProviders(ctx context.Context, cluster Cluster) ([]row, error) {
	const serverLabel = "app.kubernetes.io/instance"
	var pods corev1.PodList
	var deployments appsv1.DeploymentList
	for _, list := range []client.ObjectList{&pods, &deployments} {
		if err := cluster.Client.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels{"app": "llama-stack"}); err != nil {
			return nil, err
		}
	}
	var found []providerRow
	hasPod := map[client.ObjectKey]bool{}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp != nil {
			continue
		}
		hasPod[client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[serverLabel]}] = true
		for _, r := range providersOf(&pod.Spec) {
			r.Namespace, r.Server, r.Pod, r.providerState = pod.Namespace, pod.Labels[serverLabel], pod.Name, stateInPod(&pod, r)
			found = append(found, r)
		}
	}
	for _, deployment := range deployments.Items {
		if hasPod[client.ObjectKeyFromObject(&deployment)] {
			continue
		}
		for _, r := range providersOf(&deployment.Spec.Template.Spec) {
			r.Namespace, r.Server, r.providerState = deployment.Namespace, deployment.Name, stateWithoutPod(&deployment)
			found = append(found, r)
		}
	}
	slices.SortStableFunc(found, func(a, b providerRow) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Pod, b.Pod))
	})
	rows := make([]row, len(found))
	for i, r := range found {
		rows[i] = r
	}
	return rows, nil
}

func providersOf(pod *corev1.PodSpec) []providerRow {
	var rows []providerRow
	for _, container := range pod.InitContainers {
		for _, env := range container.Env {
			if env.Name == provider.IDVariable {
				rows = append(rows, providerRow{ProviderID: env.Value, Image: container.Image, InitContainer: container.Name})
			}
		}
	}
	return rows
}

func stateWithoutPod(deployment *appsv1.Deployment) providerState {
	for _, c := range deployment.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			return providerState{providerFailed, "The pod cannot be created: " + c.Message, c.LastTransitionTime}
		}
	}
	return providerState{Phase: providerPending, Message: "The server has no pod"}
}

// stateInPod follows a provider through its own init container and then the shared one.
func stateInPod(pod *corev1.Pod, r providerRow) providerState {
	copier, installer := initStatus(pod, r.InitContainer), initStatus(pod, provider.InstallContainer)
	if message, at, failed := failureOf(copier); failed {
		return providerState{providerFailed, message, at}
	}
	if message, at, failed := failureOf(installer); failed {
		if own := reportsAbout(message, "ERROR: ", r.ProviderID); own != "" {
			return providerState{providerFailed, own, at}
		}
		if strings.Contains(message, "\nProvider: ") {
			return providerState{providerPending, "Waiting for another provider, which failed", at}
		}
		return providerState{providerFailed, message, at}
	}
	switch done := installer.State.Terminated; {
	case done != nil:
		return providerState{providerReady, cmp.Or(reportsAbout(done.Message, "WARNING: ", r.ProviderID), "Installed and imported"), done.FinishedAt}
	case pod.Status.Phase == corev1.PodFailed:
		return providerState{Phase: providerFailed, Message: "The pod failed: " + cmp.Or(pod.Status.Message, pod.Status.Reason)}
	case installer.State.Running != nil:
		return providerState{providerInstalling, "Installing its packages", installer.State.Running.StartedAt}
	case copier.State.Terminated != nil:
		return providerState{providerInstalling, "Copied; waiting for " + provider.InstallContainer, copier.State.Terminated.FinishedAt}
	case copier.State.Running != nil:
		return providerState{providerInstalling, "Copying its packages", copier.State.Running.StartedAt}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return providerState{providerPending, "The pod is not scheduled: " + c.Message, c.LastTransitionTime}
		}
	}
	return providerState{providerPending, "Waiting for its init container to start", pod.CreationTimestamp}
}

func initStatus(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range pod.Status.InitContainerStatuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// failureOf says why a container has failed. One that runs again after a
// failure still counts, or a crash loop would flicker between two phases.
func failureOf(status corev1.ContainerStatus) (message string, at metav1.Time, failed bool) {
	if waiting := status.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError",
			"RegistryUnavailable", "SignatureValidationFailed":
			return fmt.Sprintf("Cannot pull the image %s\nInit container: %s\nCause: %s: %s\n"+
				"Resolution: Check that the registry has the image, and that the pod's ServiceAccount has a pull secret for it.",
				status.Image, status.Name, waiting.Reason, waiting.Message), at, true
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return fmt.Sprintf("The init container %s cannot start: %s", status.Name, waiting.Message), at, true
		}
	}
	ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	if ended == nil || ended.ExitCode == 0 {
		return "", at, false
	}
	message = strings.TrimSpace(ended.Message)
	if !strings.HasPrefix(message, "ERROR: ") {
		message = strings.TrimSpace(fmt.Sprintf("The init container %s ended with %s (exit code %d)\n%s",
			status.Name, cmp.Or(ended.Reason, "an error"), ended.ExitCode, message))
	}
	return message, ended.FinishedAt, true
}

// reportsAbout returns the reports of one severity that name a provider. The
// installer's termination log holds one report per paragraph.
func reportsAbout(log, severity, id string) string {
	var own []string
	for report := range strings.SplitSeq(strings.TrimSpace(log), "\n\n") {
		if strings.HasPrefix(report, severity) && strings.Contains(report, "\nProvider: "+id+" (") {
			own = append(own, report)
		}
	}
	return strings.Join(own, "\n\n")
}
