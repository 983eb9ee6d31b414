apiVersion: v1
kind: Namespace
metadata: {name: openmcp-system}
---
apiVersion: v1
kind: Namespace
metadata: {name: project-shop}
---
apiVersion: precast.run/v1alpha1
kind: ArchitectureConfig
metadata: {name: landscape, namespace: openmcp-system}
spec:
  apiServer: {version: v2, allowOverride: true}
  landscaper: {version: v2}
---
apiVersion: core.openmcp.cloud/v1alpha1
kind: ManagedControlPlane
metadata: {name: billing, namespace: project-shop}
spec:
  components:
    apiServer: {type: GardenerDedicated}
    landscaper: {}
  authorization:
    roleBindings:
    - role: admin
      subjects:
      - {kind: Group, name: platform-team}
