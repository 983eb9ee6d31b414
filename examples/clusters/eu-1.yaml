apiVersion: precast.run/v1alpha1
kind: Cluster
metadata:
  name: eu-1
  labels: {env: prod}
spec:
  platform: openshift
  domain: apps.eu-1.example.com
  imageMirrors:
    docker.io: mirror.eu-1.example.com/docker
    quay.io: mirror.eu-1.example.com/quay
