# No URL is written here: each cluster's own domain gives it.
apiVersion: precast.run/v1alpha1
kind: MaaSEndpoint
metadata:
  name: maas
spec:
  consumers:
  - {kind: LlamaStackDistribution, name: chat}
  models:
  - {id: publishers/llm/models/granite-3-3-8b-instruct, path: /}
