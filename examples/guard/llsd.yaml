# A server with an external provider, whose source is in examples/keyword-guard.
#
# `make example-images` builds both images. The distribution is a stand-in that
# shows what precast reads from a server's image, and cannot start: to deploy
# this, name a real distribution and run `precast lock`.
apiVersion: llamastack.io/v1alpha1
kind: LlamaStackDistribution
metadata:
  name: guard
spec:
  server:
    distribution:
      image: registry.example.com/precast/stand-in-distribution:0.7.1
    containerSpec:
      env:
      - name: VLLM_URL
        value: http://vllm.ai.svc:8000/v1
    externalProviders:
      safety:
      - providerId: keyword-guard
        image: registry.example.com/precast/keyword-guard:0.1.0
        config:
          words: [confidential, internal only]
