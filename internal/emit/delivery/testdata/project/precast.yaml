apiVersion: precast.run/v1alpha1
kind: Project
spec:
  namespace: ai
  agent: {image: "registry.example.com/precast-agent:1"}
  clusters: [{name: hub}]
  apps:
  - {name: all, inputs: [inputs.yaml]}
