apiVersion: precast.run/v1alpha1
kind: Project
metadata:
  name: fleet
spec:
  namespace: ai
{{- with .Output}}
  output: {overlays: {{.}}/overlays, golden: {{.}}/golden}
{{- end}}
  clusters:
  - name: staging
    labels: {env: staging}
  - name: prod
    labels: {env: prod}
  apps:
  - name: {{.App}}
    inputs: [apps/{{.App}}]
    overrides:
    - clusters: {matchLabels: {env: prod}}
      target: {kind: LlamaStackDistribution, name: chat}
      patch:
        spec:
          replicas: 2
