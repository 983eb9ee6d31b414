// Package llsd renders a LlamaStackDistribution as the objects that its
// operator would make, under the same names, so that one can replace the other.
package llsd

import (
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-run/precast/generators"
)

const (
	labelApp      = "app"
	labelInstance = "app.kubernetes.io/instance"
	appName       = "llama-stack"

	defaultPort = 8321

	networkPolicySuffix = "-network-policy"
	// maxNameLength leaves room in a DNS label for the longest derived name.
	maxNameLength = validation.DNS1123LabelMaxLength - len(networkPolicySuffix)
)

// Paths of the input's fields.
const (
	serverPath    = "spec.server"
	containerPath = serverPath + ".containerSpec"
	overridesPath = serverPath + ".podOverrides"
)

// builder holds one input while its objects are made.
type builder struct {
	generators.Result
	ctx    *generators.Context
	in     *LlamaStackDistribution
	server *Server
}

// Generate returns the objects for a defaulted input. They are complete only if no problem is an error.
func Generate(ctx *generators.Context, in *LlamaStackDistribution) generators.Result {
	b := &builder{ctx: ctx, in: in, server: &in.Spec.Server}
	b.checkName()
	b.addDeployment()
	b.addServiceAccount()
	b.addStorage()
	b.addService()
	b.addIngress()
	b.addNetworkPolicy()
	b.addAutoscaler()
	b.addDisruptionBudget()
	return b.Result
}

func (b *builder) checkName() {
	switch name := b.in.Name; {
	case len(name) > maxNameLength:
		b.Error("llsd/name", "metadata.name",
			fmt.Sprintf("the name has %d characters, which makes the derived name %s too long", len(name), name+networkPolicySuffix),
			fmt.Sprintf("Use at most %d characters.", maxNameLength))
	case len(validation.IsDNS1035Label(name)) > 0:
		b.Error("llsd/name", "metadata.name", fmt.Sprintf("%q is not a valid name for a Service", b.serviceName()),
			"Start the name with a letter, and use no dots.")
	}
}

func (b *builder) port() int32 {
	if port := b.server.ContainerSpec.Port; port != 0 {
		return port
	}
	return defaultPort
}

func (b *builder) workers() int32 {
	if b.server.Workers != nil {
		return *b.server.Workers
	}
	return 1
}

// selector is the operator's, exactly: a Deployment's cannot change.
func (b *builder) selector() map[string]string {
	return map[string]string{labelApp: appName, labelInstance: b.in.Name}
}

// meta returns the metadata of a generated object, which inherits the input's labels and annotations.
func (b *builder) meta(name string) metav1.ObjectMeta {
	labels := b.selector()
	labels["app.kubernetes.io/managed-by"] = "precast"
	labels["app.kubernetes.io/part-of"] = appName
	for key, value := range b.in.Labels {
		if _, ours := labels[key]; !ours || key == "app.kubernetes.io/part-of" {
			labels[key] = value
		}
	}
	annotations := maps.Clone(b.in.Annotations)
	// Argo CD's tracking id names the one object that it was on.
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key == runAsUserAnnotation || strings.HasPrefix(key, "argocd.argoproj.io/tracking-id")
	})
	return metav1.ObjectMeta{Name: name, Namespace: b.in.Namespace, Labels: labels, Annotations: annotations}
}

// from traces a whole object to the field that calls for it.
func from(path string) generators.Trace {
	return generators.Trace{Input: path}
}

func trace(output, input string) generators.Trace {
	return generators.Trace{Output: output, Input: input}
}

func item(path string, i int) string {
	return fmt.Sprintf("%s[%d]", path, i)
}
