apiVersion: precast.run/v1alpha1
kind: MaaSEndpoint
metadata:
  name: maas
spec:
  # On OpenShift, leave this out to use the cluster's own MaaS.
  url: https://maas.example.com/maas-api
{{- if .Chat}}
  consumers:
  - {kind: LlamaStackDistribution, name: chat}
{{- end}}
