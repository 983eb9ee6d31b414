kubernetes/invalid-spec: >-
  Fields of a built-in object contradict one another, such as a mount with no volume or a request above its limit.
kubernetes/immutable-field: >-
  A field differs from the previous state, and the API server lets it change only through a delete and a create.
kubernetes/pod-security: >-
  A workload's pods do not meet the Pod Security level in their Namespace's labels, or those labels are not valid.
policy/denied: >-
  An admission policy denies the creation, update or deletion of an object. A waiver can name one policy, as in policy/denied:replica-limit.
policy/warned: >-
  An admission policy whose binding has the action Warn objects to an object.
policy/file: >-
  A file under spec.policies cannot be read, or holds something that is not a Kubernetes object.
policy/unknown-kind: >-
  The plural and scope of a kind are not known, so admission policies cannot be matched against its objects. precast never guesses them.
policy/unchecked: >-
  An object could not be put through admission at all.
policy/waived: >-
  A waiver lets through something that the cluster would refuse. The waiver has no effect on the cluster.
policy/unused-waiver: >-
  A waiver matches no finding, so it is misspelt or no longer needed.
