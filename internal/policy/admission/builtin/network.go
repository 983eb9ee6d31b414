package builtin

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func defaultNetwork(v any) {
	switch v := v.(type) {
	case *corev1.ServiceSpec:
		defaultService(v)
	case *corev1.ServicePort:
		fill(&v.Protocol, corev1.ProtocolTCP)
		if v.TargetPort.IntVal == 0 && v.TargetPort.StrVal == "" {
			v.TargetPort = intstr.FromInt32(v.Port)
		}
	case *corev1.EndpointPort:
		fill(&v.Protocol, corev1.ProtocolTCP)
	case *discoveryv1.EndpointPort:
		fillPointer(&v.Name, "")
		fillPointer(&v.Protocol, corev1.ProtocolTCP)
	case *networkingv1.NetworkPolicyPort:
		fillPointer(&v.Protocol, corev1.ProtocolTCP)
	case *networkingv1.NetworkPolicySpec:
		if len(v.PolicyTypes) == 0 {
			v.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
			if len(v.Egress) > 0 {
				v.PolicyTypes = append(v.PolicyTypes, networkingv1.PolicyTypeEgress)
			}
		}
	case *networkingv1.IngressClassParametersReference:
		fillPointer(&v.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
	}
}

func defaultService(spec *corev1.ServiceSpec) {
	fill(&spec.Type, corev1.ServiceTypeClusterIP)
	fill(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	if spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		fillPointer(&spec.SessionAffinityConfig, corev1.SessionAffinityConfig{})
		fillPointer(&spec.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
		fillPointer(&spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	} else {
		spec.SessionAffinityConfig = nil
	}
	if spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	fillPointer(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	if spec.Type != corev1.ServiceTypeClusterIP || len(spec.ExternalIPs) > 0 {
		fill(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		fillPointer(&spec.AllocateLoadBalancerNodePorts, true)
	}
}

// Stand-ins for what a server picks from its ranges.
const (
	allocatedIP     = "10.96.0.100"
	healthCheckPort = 30000
	firstNodePort   = 30001
)

// allocate gives a Service its address and ports, which a server does before
// it asks policies. The cluster is taken to have IPv4 alone.
func allocate(spec *corev1.ServiceSpec) {
	if spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	fill(&spec.ClusterIP, allocatedIP)
	if len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	// Nothing is allocated for such a Service, so it may have both families on any cluster.
	if spec.ClusterIP == corev1.ClusterIPNone && len(spec.Selector) == 0 {
		fillPointer(&spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
		if *spec.IPFamilyPolicy != corev1.IPFamilyPolicySingleStack && len(spec.IPFamilies) == 1 {
			other := corev1.IPv6Protocol
			if spec.IPFamilies[0] == other {
				other = corev1.IPv4Protocol
			}
			spec.IPFamilies = append(spec.IPFamilies, other)
		}
	}
	fillPointer(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)

	balanced := spec.Type == corev1.ServiceTypeLoadBalancer
	if spec.Type == corev1.ServiceTypeNodePort || balanced && *spec.AllocateLoadBalancerNodePorts {
		for i := range spec.Ports {
			fill(&spec.Ports[i].NodePort, firstNodePort+int32(i))
		}
	}
	if balanced && spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal {
		fill(&spec.HealthCheckNodePort, healthCheckPort)
	}
}
