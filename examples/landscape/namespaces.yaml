apiVersion: v1
kind: Namespace
metadata:
  name: openmcp-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: project-shop
