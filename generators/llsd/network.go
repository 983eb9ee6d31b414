package llsd

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-run/precast/generators"
)

const (
	networkPath     = "spec.network"
	allowedFromPath = networkPath + ".allowedFrom"
	ruleAllowedFrom = "llsd/allowed-from"
)

func (b *builder) serviceName() string {
	return b.in.Name + "-service"
}

func (b *builder) addService() {
	b.Add(&corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: b.meta(b.serviceName()),
		Spec: corev1.ServiceSpec{
			Type:     corev1.ServiceTypeClusterIP,
			Selector: b.selector(),
			Ports:    []corev1.ServicePort{{Name: "http", Protocol: corev1.ProtocolTCP, Port: b.port(), TargetPort: intstr.FromInt32(b.port())}},
		},
	}, trace("spec.ports", containerPath+".port"))
}

func (b *builder) addIngress() {
	network := b.in.Spec.Network
	if network == nil || !network.ExposeRoute {
		return
	}
	if allowed := network.AllowedFrom; len(allowed.Namespaces)+len(allowed.Labels) == 0 && b.ctx.Cluster.Platform != generators.OpenShift {
		b.Warn(ruleAllowedFrom, networkPath+".exposeRoute", "the NetworkPolicy keeps out an ingress controller that runs in another namespace",
			"List the controller's namespace under spec.network.allowedFrom.namespaces.")
	}
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
		Name: b.serviceName(), Port: networkingv1.ServiceBackendPort{Number: b.port()},
	}}
	b.Add(&networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: b.meta(b.in.Name + "-ingress"),
		Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
			IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{
				Paths: []networkingv1.HTTPIngressPath{{Path: "/", PathType: new(networkingv1.PathTypePrefix), Backend: backend}},
			}},
		}}},
	}, from(networkPath+".exposeRoute"))
}

func (b *builder) addNetworkPolicy() {
	if b.in.Spec.Network == nil {
		return
	}
	name := b.in.Name + networkPolicySuffix
	// The operator does not repeat the word for a server that is itself called "network".
	if b.in.Name == "network" {
		name = "network-policy"
	}
	b.Add(&networkingv1.NetworkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy"},
		ObjectMeta: b.meta(name),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: b.selector()},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress: []networkingv1.NetworkPolicyIngressRule{{
				Ports: []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(b.port()))}},
				From:  b.peers(b.in.Spec.Network.AllowedFrom),
			}},
		},
	}, from(networkPath), trace("spec.ingress", allowedFromPath))
}

func (b *builder) peers(allowed AllowedFrom) []networkingv1.NetworkPolicyPeer {
	if slices.Contains(allowed.Namespaces, "*") {
		return []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{}}}
	}
	peers := []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}
	for i, namespace := range allowed.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			b.Problems = append(b.Problems, generators.Problem{
				Rule: ruleAllowedFrom, Warning: len(validation.IsValidLabelValue(namespace)) == 0, Path: item(allowedFromPath+".namespaces", i),
				Message:    fmt.Sprintf("no namespace can be called %q, so this admits nobody", namespace),
				Resolution: `Write the namespace's name in lower case, or "*" for all.`,
			})
		}
		peers = append(peers, namespacesLabelled(corev1.LabelMetadataName, namespace))
	}
	for i, key := range allowed.Labels {
		if len(validation.IsQualifiedName(key)) > 0 {
			b.Error(ruleAllowedFrom, item(allowedFromPath+".labels", i), fmt.Sprintf("%q is not the key of a label", key),
				"Write the key alone, with no value.")
		}
		peers = append(peers, networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: metav1.LabelSelectorOpExists}},
		}})
	}
	return append(peers, namespacesLabelled("network.openshift.io/policy-group", "ingress"))
}

func namespacesLabelled(key, value string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}}
}
