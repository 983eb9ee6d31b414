apiVersion: precast.run/v1alpha1
kind: MultiCluster
metadata:
  annotations:
    precast.run/hub-revision: 6ee30a0764e7e73f
  creationTimestamp: "2026-12-26T11:29:01Z"
  finalizers:
  - precast.run/cleanup
  generation: 2
  name: fleet
  namespace: fleet
  resourceVersion: "334"
  uid: db5f6e38-3f50-4ce2-bf51-5f853067bf62
spec:
  hub:
    apiServer: https://127.0.0.1:37967/
    clusterManager:
      featureGates: AddonManagement=true
      purgeOperator: true
      source:
        bundleVersion: v1.3.1
        registry: quay.io/open-cluster-management
    createNamespace: true
    kubeconfig:
      inCluster: true
  logVerbosity: 0
  outOfBand:
    matchAnnotations:
      fleet: shop
  registrationAuth:
    driver: csr
  removalPolicy: Delete
  spokes:
  - createNamespace: true
    klusterlet:
      clientCertExpirationSeconds: 31536000
      featureGates: AddonManagement=true,ClusterClaim=true
      mode: Default
      purgeOperator: true
      source:
        bundleVersion: v1.3.1
        registry: quay.io/open-cluster-management
    kubeconfig:
      secretReference:
        kubeconfigKey: kubeconfig
        name: east
        namespace: fleet
    name: east
    owner: Overlay
  - createNamespace: true
    klusterlet:
      clientCertExpirationSeconds: 31536000
      featureGates: AddonManagement=true,ClusterClaim=true
      mode: Default
      purgeOperator: true
      source:
        bundleVersion: v1.3.1
        registry: quay.io/open-cluster-management
    name: store-7
    owner: User
  - createNamespace: true
    klusterlet:
      clientCertExpirationSeconds: 31536000
      featureGates: AddonManagement=true,ClusterClaim=true
      managedClusterKubeconfig:
        secretReference:
          kubeconfigKey: kubeconfig
          name: east
          namespace: fleet
      mode: Hosted
      purgeOperator: true
      source:
        bundleVersion: v1.3.1
        registry: quay.io/open-cluster-management
    kubeconfig:
      secretReference:
        kubeconfigKey: kubeconfig
        name: east
        namespace: fleet
    name: north
    owner: Overlay
    removalPolicy: Orphan
  timeout: 300
status:
  available: 1/4
  conditions:
  - lastTransitionTime: "2026-12-26T11:29:03Z"
    message: The fleet is not being deleted.
    observedGeneration: 2
    reason: NotDeleting
    status: "False"
    type: CleanupFailed
    wantStatus: "False"
  - lastTransitionTime: "2026-12-26T11:29:03Z"
    message: The hub is ready for spokes.
    observedGeneration: 2
    reason: Initialized
    status: "True"
    type: HubInitialized
    wantStatus: "True"
  - lastTransitionTime: "2026-12-26T11:29:07Z"
    message: 'not available: legacy'
    observedGeneration: 2
    reason: Unavailable
    status: "False"
    type: OutOfBandClustersAvailable
    wantStatus: "True"
  - lastTransitionTime: "2026-12-26T11:29:07Z"
    message: 'OutOfBandClustersAvailable: not available: legacy'
    observedGeneration: 2
    reason: Unhealthy
    status: "False"
    type: Ready
    wantStatus: "True"
  - lastTransitionTime: "2026-12-26T11:29:06Z"
    message: The spoke is available.
    observedGeneration: 2
    reason: Available
    status: "True"
    type: spoke-cluster-east-healthy
    wantStatus: "True"
  - lastTransitionTime: "2026-12-26T11:29:06Z"
    message: The spoke has joined the hub.
    observedGeneration: 2
    reason: Joined
    status: "True"
    type: spoke-cluster-east-joined
    wantStatus: "True"
  - lastTransitionTime: "2026-12-26T11:29:10Z"
    message: the klusterlet has not registered yet
    observedGeneration: 2
    reason: Registering
    status: "False"
    type: spoke-cluster-north-joined
    wantStatus: "True"
  - lastTransitionTime: "2026-12-26T11:29:10Z"
    message: 'the spoke has no kubeconfig: apply the output of `precast bootstrap-secret
      store-7` to it'
    observedGeneration: 2
    reason: WaitingForBootstrapSecret
    status: "False"
    type: spoke-cluster-store-7-joined
    wantStatus: "True"
  - lastTransitionTime: "2026-12-26T11:29:12Z"
    message: The spoke has been removed from the hub.
    observedGeneration: 2
    reason: Unjoined
    status: "True"
    type: spoke-cluster-west-unjoined
    wantStatus: "True"
  hubVersion: v1.3.1
  joinedSpokes:
  - available: true
    hubServer: https://127.0.0.1:37967/
    install: 51fef1d002423253
    klusterletName: klusterlet
    klusterletUID: d6f678ed-eedd-4276-8384-63f680c12506
    kubeconfig:
      secretReference:
        kubeconfigKey: kubeconfig
        name: east
        namespace: fleet
    mode: Default
    name: east
    owner: Overlay
    purgeKlusterletOperator: true
    purgeNamespace: true
    version: v1.3.1
  observedGeneration: 2
  outOfBandClusters:
  - available: false
    name: legacy
  pendingSpokes:
  - hubServer: https://127.0.0.1:37967/
    install: a20dcfee6e6be79e
    klusterletName: klusterlet-hosted-54b64a74fcb9
    klusterletUID: f7a890cb-8933-45ad-8f0c-d94899744405
    kubeconfig:
      secretReference:
        kubeconfigKey: kubeconfig
        name: east
        namespace: fleet
    mode: Hosted
    name: north
    owner: Overlay
    purgeKlusterletOperator: true
    purgeNamespace: true
    removalPolicy: Orphan
    token:
      expires: "2026-12-26T12:29:11Z"
      id: 7c15a99d-dc11-40db-9930-c09559b49293
      user: system:serviceaccount:open-cluster-management:agent-registration-bootstrap
    version: v1.3.1
  phase: Unhealthy
