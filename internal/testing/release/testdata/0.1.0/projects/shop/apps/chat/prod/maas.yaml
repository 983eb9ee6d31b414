apiVersion: precast.run/v1alpha1
kind: MaaSEndpoint
metadata: {name: maas}
spec:
  consumers:
  - {kind: LlamaStackDistribution, name: chat}
  models:
  - {id: granite, path: /llm/granite}
