apiVersion: precast.run/v1alpha1
kind: Cluster
metadata:
  name: us-1
  labels: {env: prod}
spec:
  platform: openshift
  values:
    # A Route needs a host, and this cluster's domain is not known until run time.
    exposeRoute: false
