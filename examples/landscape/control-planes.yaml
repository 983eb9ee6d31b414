apiVersion: core.openmcp.cloud/v1alpha1
kind: ManagedControlPlane
metadata:
  name: billing
  namespace: project-shop
  labels:
    apiserver.architecture.openmcp.cloud/version: v1
spec:
  desiredRegion: {name: europe, direction: central}
  components:
    apiServer:
      type: GardenerDedicated
    landscaper: {}
  authorization:
    roleBindings:
    - role: admin
      subjects:
      - {kind: Group, name: platform-team}
---
apiVersion: core.openmcp.cloud/v1alpha1
kind: ManagedControlPlane
metadata:
  name: search
  namespace: project-shop
spec:
  components:
    apiServer:
      type: Gardener
    flux:
      version: 2.16.2
