# yaml-language-server: $schema=../../.precast/schemas/llamastackdistribution.json
apiVersion: llamastack.io/v1alpha1
kind: LlamaStackDistribution
metadata: {name: chat}
spec:
  replicas: 1
  network:
    allowedFrom: {namespaces: [openshift-ingress]}
  server:
    distribution: {name: starter}
    containerSpec:
      resources:
        requests: {cpu: 500m, memory: 2Gi}
        limits: {memory: 4Gi}
      env:
      - {name: VLLM_URL, value: "http://vllm.ai.svc:8000/v1"}
    userConfig: {configMapName: chat-config}
