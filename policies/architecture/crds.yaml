# Stand-ins for the operator's CRDs. The policy reads only metadata, so they need no schema.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apiservers.core.openmcp.cloud}
spec:
  group: core.openmcp.cloud
  names: {kind: APIServer, plural: apiservers}
  scope: Namespaced
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: landscapers.core.openmcp.cloud}
spec:
  group: core.openmcp.cloud
  names: {kind: Landscaper, plural: landscapers}
  scope: Namespaced
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cloudorchestrators.core.openmcp.cloud}
spec:
  group: core.openmcp.cloud
  names: {kind: CloudOrchestrator, plural: cloudorchestrators}
  scope: Namespaced
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: authentications.core.openmcp.cloud}
spec:
  group: core.openmcp.cloud
  names: {kind: Authentication, plural: authentications}
  scope: Namespaced
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: authorizations.core.openmcp.cloud}
spec:
  group: core.openmcp.cloud
  names: {kind: Authorization, plural: authorizations}
  scope: Namespaced
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
