apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
labels:
- pairs: {example.com/audit: required}
  includeTemplates: true
