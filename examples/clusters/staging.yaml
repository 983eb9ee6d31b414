apiVersion: precast.run/v1alpha1
kind: Cluster
metadata:
  name: staging
  labels: {env: staging}
