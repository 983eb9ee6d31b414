apiVersion: precast.run/v1alpha1
kind: Project
metadata: {name: shop}
spec:
  requiredVersion: ">=0.1"
  namespace: ai
  distributions:
    starter: docker.io/llamastack/distribution-starter:0.7.1
  agent: {image: "registry.example.com/precast-agent:0.1.0"}
  policies: [policies]
  admission: {user: "system:serviceaccount:argocd:controller", groups: [gitops]}
  external:
    objects:
    - {kind: Secret, name: registry-credentials, namespace: ai}
  waivers:
  - {rule: guardrail/floating-tag, object: Deployment/storefront, clusters: {names: [staging]}, reason: staging follows the newest build}
  delivery:
    tool: argocd
    repoURL: https://git.example.com/shop.git
    prune: true
    argocd:
      destinations: {hub: in-cluster}
    revisions:
    - {clusters: {matchLabels: {env: prod}}, revision: v1.4.0}
  clusters:
  - name: hub
    labels: {env: management}
  - name: staging
    labels: {env: staging}
  # Its platform, version and domain are in the lock.
  - name: eu-1
    labels: {env: prod}
    imageMirrors: {docker.io: mirror.example.com/docker}
  # The agent finds this one's domain.
  - name: us-1
    labels: {env: prod}
    platform: openshift
  apps:
  - name: chat
    inputs: [apps/chat]
    clusters:
      matchExpressions:
      - {key: env, operator: In, values: [staging, prod]}
    overrides:
    - clusters: {matchLabels: {env: prod}}
      target: {kind: LlamaStackDistribution, name: chat}
      patch:
        spec:
          replicas: 2
          server:
            autoscaling: {maxReplicas: 4}
      inputs: [apps/chat/prod]
      components: [apps/chat/audit]
    - clusters: {names: [eu-1]}
      target: {kind: LlamaStackDistribution, name: chat}
      patch: {spec: {network: {exposeRoute: true}}}
    patches:
    - target: {kind: Deployment, name: chat}
      patch: {spec: {template: {spec: {imagePullSecrets: [{name: registry-credentials}]}}}}
  - name: search
    inputs: [apps/search]
    clusters: {names: [staging]}
  - name: guard
    inputs: [apps/guard]
    clusters: {names: [staging]}
  - name: storefront
    inputs: [apps/storefront]
    clusters: {names: [staging, eu-1]}
    overrides:
    - clusters: {names: [staging]}
      target: {kind: Deployment, name: storefront}
      patch: {spec: {template: {spec: {containers: [{name: web, image: "registry.example.com/storefront:latest"}]}}}}
  - name: landscape
    inputs: [apps/landscape]
    clusters: {names: [hub]}
  - name: fleet
    inputs: [apps/fleet]
    clusters: {names: [hub]}
