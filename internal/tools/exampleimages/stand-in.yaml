version: 2
distro_name: stand-in
apis:
- inference
providers:
  inference:
  - provider_id: ${env.VLLM_URL:+vllm-inference}
    provider_type: remote::vllm
    config:
      base_url: ${env.VLLM_URL:=}
registered_resources:
  models: []
server:
  port: 8321
