apiVersion: v1
kind: Namespace
metadata:
  name: ai
  labels: {pod-security.kubernetes.io/enforce: baseline}
