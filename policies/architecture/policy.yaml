# Keeps each component of a ManagedControlPlane on the architecture version that it started with.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: mcp-architecture-immutability
spec:
  failurePolicy: Fail
  # The policy names its resources itself, so that a careless second binding cannot turn it on everything.
  matchConstraints:
    resourceRules:
    - apiGroups: [core.openmcp.cloud]
      apiVersions: [v1alpha1]
      operations: [CREATE, UPDATE]
      resources: [apiservers, landscapers, cloudorchestrators, authentications, authorizations]
  variables:
  - name: version
    expression: object.metadata.?labels[?'architecture.openmcp.cloud/version'].orValue('')
  - name: oldVersion
    expression: "oldObject == null ? '' : oldObject.metadata.?labels[?'architecture.openmcp.cloud/version'].orValue('')"
  - name: terminating
    expression: oldObject != null && has(oldObject.metadata.deletionTimestamp)
  validations:
  # Dropping a finalizer is an update. Without the second half, an object with no valid label could never finish deleting.
  - expression: variables.version in ['v1', 'v2'] || (variables.terminating && variables.version == variables.oldVersion)
    message: The label "architecture.openmcp.cloud/version" must be set and its value must be either "v1" or "v2".
  - expression: request.operation == 'CREATE' || variables.version == variables.oldVersion || (variables.oldVersion == '' && variables.version == 'v1')
    message: The label "architecture.openmcp.cloud/version" is immutable, it may not be changed or removed once set. Adding it to existing resources is only allowed with "v1" as value.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: mcp-architecture-immutability
spec:
  policyName: mcp-architecture-immutability
  validationActions: [Deny]
  matchResources:
    resourceRules:
    - apiGroups: [core.openmcp.cloud]
      apiVersions: [v1alpha1]
      operations: [CREATE, UPDATE]
      resources: [apiservers, landscapers, cloudorchestrators, authentications, authorizations]
