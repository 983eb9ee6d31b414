apiVersion: llamastack.io/v1alpha1
kind: LlamaStackDistribution
metadata:
  name: chat
spec:
  replicas: 1
  server:
    distribution:
      image: docker.io/llamastack/distribution-starter:0.7.1
    containerSpec:
      env:
      - name: VLLM_URL
        value: http://vllm.{{.Namespace}}.svc:8000/v1
