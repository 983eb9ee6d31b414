apiVersion: precast.run/v1alpha1
kind: ArchitectureConfig
metadata:
  name: landscape
  namespace: openmcp-system
spec:
  apiServer:
    version: v1
    allowOverride: true
