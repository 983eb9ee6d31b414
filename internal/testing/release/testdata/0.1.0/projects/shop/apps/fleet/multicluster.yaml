apiVersion: precast.run/v1alpha1
kind: MultiCluster
metadata: {name: fleet, namespace: fleet}
spec:
  hub: {apiServer: "https://hub.example.com:6443"}
  spokes:
  - name: staging
    kubeconfig:
      secretReference: {name: staging-kubeconfig, namespace: fleet}
  - name: lab
    kubeconfig:
      secretReference: {name: lab-kubeconfig, namespace: fleet}
  - name: store-7
