apiVersion: fleetconfig.open-cluster-management.io/v1alpha1
kind: FleetConfig
metadata: {name: fleet, namespace: fleet}
spec:
  hub:
    apiServer: https://lab.example.com:6443
    kubeconfig: {inCluster: true}
  spokes:
  - name: bench
    kubeconfig:
      secretReference: {name: bench-kubeconfig, namespace: fleet}
