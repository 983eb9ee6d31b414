// Package agent generates the install of precast-agent. A cluster runs one
// agent, whichever inputs call for its features.
package agent

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/generators/internal/prune"
)

// Where the agent runs.
const (
	// Namespace holds the agent and nothing else.
	Namespace = "precast-system"
	// Name is the name of its Deployment, Service, ServiceAccount, roles and Lease.
	Name = "precast-agent"
	// Port serves health, metrics and the features' own routes.
	Port = 8080
)

// MaxVerbosity is the agent's most detailed log level. It stops short of those
// at which client-go logs request bodies, which hold Secrets and tokens.
const MaxVerbosity = 5

// Generate returns the one agent of a cluster, or nothing when no feature is
// needed. Features may repeat, and their order does not affect the result.
//
// Every object is protected from pruning, because the agent has to outlive the
// inputs that it cleans up after.
func Generate(image string, features []generators.AgentFeature) []generators.Object {
	if len(features) == 0 {
		return nil
	}
	objects := []generators.Object{
		{Object: namespace(), Shared: true},
		{Object: &corev1.ServiceAccount{TypeMeta: typeMeta("v1", "ServiceAccount"), ObjectMeta: objectMeta(Namespace)}},
	}
	objects = append(objects, access(features)...)
	return append(objects,
		generators.Object{Object: service()},
		generators.Object{Object: deployment(image, arguments(features))})
}

func namespace() *corev1.Namespace {
	meta := objectMeta("")
	meta.Name = Namespace
	meta.Labels["pod-security.kubernetes.io/enforce"] = "restricted"
	return &corev1.Namespace{TypeMeta: typeMeta("v1", "Namespace"), ObjectMeta: meta}
}

func typeMeta(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

func objectMeta(namespace string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: Name, Namespace: namespace, Labels: selector()}
	meta.Labels["app.kubernetes.io/managed-by"] = "precast"
	prune.Protect(&meta)
	return meta
}

func selector() map[string]string {
	return map[string]string{"app.kubernetes.io/name": Name}
}
