apiVersion: llamastack.io/v1alpha1
kind: LlamaStackDistribution
metadata: {name: guard}
spec:
  server:
    distribution: {image: "registry.example.com/shop/distribution:0.7.1"}
    containerSpec:
      env:
      - {name: VLLM_URL, value: "http://vllm.ai.svc:8000/v1"}
    externalProviders:
      safety:
      - providerId: keyword-guard
        image: registry.example.com/shop/keyword-guard:0.1.0
        config: {words: [confidential]}
