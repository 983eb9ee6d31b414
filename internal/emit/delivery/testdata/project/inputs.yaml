apiVersion: v1
kind: Namespace
metadata: {name: ai}
---
apiVersion: llamastack.io/v1alpha1
kind: LlamaStackDistribution
metadata: {name: chat}
spec:
  server:
    distribution: {image: "registry.example.com/stack:1"}
    storage: {size: 1Gi}
---
# This brings CRDs and resources of their kinds.
apiVersion: precast.run/v1alpha1
kind: MultiCluster
metadata: {name: fleet, namespace: fleet}
spec:
  hub: {apiServer: "https://hub.example.com:6443"}
  spokes:
  - {name: hub, kubeconfig: {inCluster: true}}
---
# Its text must not be taken for a document of the golden file.
apiVersion: v1
kind: ConfigMap
metadata: {name: notes}
data:
  example.yaml: |
    ---
    kind: CustomResourceDefinition
