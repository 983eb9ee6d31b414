kubernetes/invalid-spec: >-
  Kubernetes' own validation, or server-side apply, refuses a field of a built-in object or of the pods that it leads to.
kubernetes/immutable-field: >-
  A field differs from the previous state, and the API server lets it change only through a delete and a create.
  For an object that holds data, the finding gives steps that keep it.
kubernetes/pod-security: >-
  A workload's pods do not meet the Pod Security level in their Namespace's labels, or those labels are not valid.
policy/denied: >-
  An admission policy, a Gatekeeper constraint or a Kyverno policy denies the creation, update or deletion of an object.
  It is a warning if a mutation that precast does not run may avert the denial. A waiver can name one policy, as in policy/denied:replica-limit.
policy/warned: >-
  A policy or a constraint whose action is to warn objects to an object.
policy/file: >-
  A file under spec.policies cannot be read, or holds something that is not a Kubernetes object.
policy/unknown-kind: >-
  A kind has no schema, so its fields are not checked. Or its plural and scope are not known, so admission policies cannot be matched against its objects. precast never guesses them.
policy/unchecked: >-
  An object could not be put through admission at all.
policy/waived: >-
  A waiver lets through something that the cluster would refuse. The waiver has no effect on the cluster.
policy/unused-waiver: >-
  A waiver matches no finding, so it is misspelt or no longer needed.
policy/not-run: >-
  The cluster enforces a policy that precast cannot evaluate, such as a webhook, a Kyverno ClusterPolicy, or one that needs the network.
policy/time-limit: >-
  A Kyverno policy took more than 10 seconds or 512 MiB for one object, and was stopped.
policy/mutation-order: >-
  Several mutating policies apply to an object, and another order gives another result. A server picks its order at random.
kubernetes/unserved-kind: >-
  An object is of a kind that only OpenShift serves, and its cluster is not OpenShift. This is a warning if the cluster names no platform.
kubernetes/limit-range: >-
  A pod or a claim asks for more or less than a LimitRange of its namespace allows. A server stores the workload, and refuses its pods.
kubernetes/quota: >-
  With every workload at full scale, a namespace needs more than its ResourceQuota allows, or a pod omits a resource that the quota counts.
kubernetes/missing-dependency: >-
  An object needs a Namespace, a PriorityClass or a RuntimeClass that the project neither renders nor lists in spec.external.objects.
kubernetes/warning: >-
  A server accepts the object, and sends its client this warning.
kubernetes/deprecated-api: >-
  The cluster's version of Kubernetes still serves the object's API, and marks it as deprecated.
kubernetes/optional-api: >-
  The object's API is alpha or beta, so a cluster serves it only if it has been turned on.
kubernetes/dropped-field: >-
  A server of the cluster's version drops the field, because its feature gate is off or because other fields leave it without effect.
