# New API servers start on v2. The control plane that predates the switch is pinned to v1 by its label.
apiVersion: precast.run/v1alpha1
kind: ArchitectureConfig
metadata:
  name: landscape
  namespace: openmcp-system
spec:
  apiServer:
    version: v2
    allowOverride: true
  landscaper:
    version: v1
