apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /run/node/volume-plugins
# Nothing outside the node's network can reach the kubelet.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupRoot: /${CGROUP}
failCgroupV1: false
failSwapOn: false
# Neither needs CAP_SYS_RESOURCE.
oomScoreAdj: 0
maxOpenFiles: 20000
# There is no DNS, so a lookup fails at once.
resolvConf: ""
clusterDNS: [127.0.0.1]
evictionHard: {nodefs.available: 0%, imagefs.available: 0%}
imageGCHighThresholdPercent: 100
serializeImagePulls: false
registryPullQPS: 0
