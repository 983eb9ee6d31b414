apiVersion: llamastack.io/v1alpha1
kind: LlamaStackDistribution
metadata:
  name: chat
spec:
  replicas: 1
  network:
    exposeRoute: true
    allowedFrom:
      namespaces: [ingress-nginx, storefront]
  server:
    distribution:
      name: starter
    containerSpec:
      resources:
        requests: {cpu: 500m, memory: 2Gi}
        limits: {memory: 4Gi}
      env:
      - name: VLLM_URL
        value: http://vllm.ai.svc:8000/v1
    userConfig:
      configMapName: chat-config
