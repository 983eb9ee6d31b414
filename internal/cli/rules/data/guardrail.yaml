guardrail/floating-tag: >-
  An image has no digest, and no tag or one such as latest or main. What runs can then change without a commit.
guardrail/plaintext-secret: >-
  A Secret's values are in the repository unencrypted. Base64 is not encryption.
guardrail/wildcard-rbac: >-
  A role has "*" among its groups, resources or verbs.
guardrail/escalating-rbac: >-
  A role grants escalate, or bind or impersonate without naming its targets, or a binding grants cluster-admin.
guardrail/privileged-pod: >-
  A pod can take over its node: it is privileged, adds a capability such as SYS_ADMIN, shares a host namespace or mounts a host path.
guardrail/dangling-reference: >-
  An object names another, or a key of another, that the cluster's objects do not provide and spec.external.objects does not list.
guardrail/rwo-replicas: >-
  Several pods share a claim that only one node can mount. Those that land on other nodes never start.
