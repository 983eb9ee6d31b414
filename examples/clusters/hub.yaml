apiVersion: precast.run/v1alpha1
kind: Cluster
metadata:
  name: hub
  labels: {env: management}
