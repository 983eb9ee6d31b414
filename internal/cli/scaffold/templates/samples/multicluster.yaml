apiVersion: precast.run/v1alpha1
kind: MultiCluster
metadata:
  name: fleet
  namespace: fleet
spec:
  hub:
    # The address at which the spokes reach the hub.
    apiServer: https://hub.example.com:6443
  spokes:
  - name: staging
  - name: prod
