apiVersion: precast.run/v1alpha1
kind: MultiCluster
metadata:
  name: fleet
  namespace: fleet
spec:
  hub:
    apiServer: https://hub.example.com:6443
    clusterManager:
      featureGates: ManifestWorkReplicaSet=true
  spokes:
  # The hub manages itself too.
  - name: hub
    kubeconfig: {inCluster: true}
  # A cluster of the project: its klusterlet goes into its own overlay.
  - name: staging
    kubeconfig:
      secretReference: {name: staging-kubeconfig, namespace: fleet}
    klusterlet:
      annotations: {tier: staging}
  # Not a cluster of the project: the agent installs it.
  - name: lab
    kubeconfig:
      secretReference: {name: lab-kubeconfig, namespace: fleet}
    klusterlet:
      singleton: true
  # The hub cannot reach this one: `precast bootstrap-secret store-7 --install` prints what to apply there.
  - name: store-7
    proxyUrl: http://proxy.example.com:3128
  outOfBand:
    matchAnnotations: {fleet: shop}
