apiVersion: llamastack.io/v1alpha1
kind: ProviderPackage
metadata:
  name: keyword-guard
  version: 0.1.0
  vendor: precast
  description: A safety shield that refuses messages with any of a list of words.
spec:
  packageName: keyword_guard
  providerType: inline::keyword-guard
  api: safety
  wheelPath: packages/keyword_guard-0.1.0-py3-none-any.whl
