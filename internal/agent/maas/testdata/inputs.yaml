apiVersion: v1
kind: Namespace
metadata: {name: ai}
---
apiVersion: precast.run/v1alpha1
kind: MaaSEndpoint
metadata: {name: maas, namespace: ai}
spec:
  required: true
  consumers:
  - {kind: LlamaStackDistribution, name: chat}
  - {kind: Deployment, name: late}
  models:
  - {id: granite, path: /llm/granite}
---
apiVersion: llamastack.io/v1alpha1
kind: LlamaStackDistribution
metadata: {name: chat, namespace: ai}
spec:
  server:
    distribution: {image: "example.com/stack:1.0"}
    userConfig: {configMapName: chat-config}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: chat-config, namespace: ai}
data:
  config.yaml: "{version: 2, distro_name: chat, providers: {}}"
---
# A consumer that is deployed after the URL has been found.
apiVersion: apps/v1
kind: Deployment
metadata: {name: late, namespace: ai}
spec:
  selector: {matchLabels: {app: late}}
  template:
    metadata: {labels: {app: late}}
    spec:
      containers:
      - {name: late, image: "example.com/late:1.0"}
