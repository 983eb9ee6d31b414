apiVersion: core.openmcp.cloud/v1alpha1
kind: ManagedControlPlane
metadata:
  name: team
spec:
  components:
    apiServer:
      type: Gardener
