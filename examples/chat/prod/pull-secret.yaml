# The credential stays in the secret store. Git holds only the way to it.
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: registry-credentials
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: vault}
  target:
    name: registry-credentials
    template:
      type: kubernetes.io/dockerconfigjson
  data:
  - secretKey: .dockerconfigjson
    remoteRef: {key: platform/registry}
