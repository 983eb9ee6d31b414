kubernetes/unknown-field: >-
  The object has a field that its kind does not. kubectl refuses such an object, and other clients lose the field without a word.
kubernetes/wrong-type: >-
  A field holds a value that the API server cannot decode, such as a number where a string belongs.
kubernetes/invalid-metadata: >-
  A name, a label, an annotation or a finalizer breaks the API server's rules.
kubernetes/unserved-version: >-
  The cluster's version of Kubernetes, or the kind's CustomResourceDefinition, does not serve this apiVersion.
kubernetes/invalid-crd: >-
  An API server would refuse to store the CustomResourceDefinition.
kubernetes/crd-schema: >-
  A custom resource breaks the schema or a CEL rule of its CustomResourceDefinition.
kubernetes/other-version: >-
  A custom resource does not fit the schema that precast has built in, in a way that another version of its project may accept. Name the cluster's own CRDs with --schemas or spec.schemas to be certain.
kubernetes/taken: >-
  An object asks for what another has: a node port, a cluster IP, the role of default class, or a name of a CustomResourceDefinition.
kubernetes/too-large: >-
  An object is larger than etcd stores by default, or than the annotation in which a client-side apply keeps a copy of it.
policy/schema-file: >-
  A file, a folder or a URL of --schemas or spec.schemas cannot be read, has not been fetched, or holds no usable schema.
kubernetes/no-subresource: >-
  A request goes to a subresource that the kind does not have.
kubernetes/feature-gate: >-
  A cluster sets a feature gate that its version of Kubernetes lacks or has locked, or one that needs another.
kubernetes/version: >-
  A version of Kubernetes is written as its major and minor number, such as "1.34".
policy/unstorable: >-
  An API server, Gatekeeper or Kyverno would refuse to store the policy, its binding or its constraint, so it would protect nothing.
policy/cel: >-
  A CEL expression of an admission policy does not compile on the cluster's version of Kubernetes.
policy/unknown-param-kind: >-
  The cluster does not serve a policy's paramKind. Unless its failurePolicy is Ignore, the policy denies every request that it matches.
policy/missing-policy: >-
  A binding names a policy that the cluster does not have, so it has no effect.
policy/unbound: >-
  No binding names the policy, so it has no effect.
policy/unknown-resource: >-
  A policy, a binding or a constraint names a resource, a kind or an operation that no request has. It is stored, and matches nothing.
policy/assumed-namespace: >-
  A policy reads a Namespace that was not given. precast takes it to exist, with no labels but its name.
policy/webhook-conversion: >-
  A policy matches another version of a kind that a webhook converts. precast changes only the apiVersion.
policy/replaced: >-
  Two different objects have the same kind, namespace and name. A cluster holds only the one that is applied last.
policy/none: >-
  The files under --policy hold no policy that precast runs, so every valid object is allowed.
policy/request: >-
  No client could make this request, such as an update whose old object has another name.
policytest/suite: >-
  A test suite contradicts itself, or refers to a file, an axis or a label that does not exist.
policytest/no-tests: >-
  A run of `precast policy test` found no test to run. It fails, so that a wrong path or filter cannot pass for success.
policytest/coverage: >-
  With --require-coverage, each validation must be seen both to pass and to fail.
policy/not-evaluated: >-
  `precast policy eval` admits the objects in its last argument. Those in earlier arguments count as more --policy paths.
policy/mutating: >-
  A MutatingAdmissionPolicy or its binding has an apiVersion that the cluster's version of Kubernetes does not serve, so it is not run.
