apiVersion: precast.run/v1alpha1
kind: Cluster
metadata:
  name: gpu-1
  labels: {env: prod, accelerator: nvidia}
