apiVersion: precast.run/v1alpha1
kind: PolicyTest
metadata:
  name: architecture-immutability
spec:
  cluster:
  - policy.yaml
  - crds.yaml
  tests:
  - name: "${kind}: create with ${new}"
    matrix:
      kind: &kinds [APIServer, Landscaper, CloudOrchestrator, Authentication, Authorization]
      new: &labels
        nomap: null
        absent: {team: a}
        empty: {architecture.openmcp.cloud/version: ""}
        v1: {architecture.openmcp.cloud/version: v1}
        v2: {architecture.openmcp.cloud/version: v2}
        junk: {architecture.openmcp.cloud/version: v3}
    object: &new
      apiVersion: core.openmcp.cloud/v1alpha1
      kind: ${kind}
      metadata:
        name: demo
        namespace: default
        labels: ${new}
    expect: &required
      verdict: deny
      reason: Invalid
      message: The label "architecture.openmcp.cloud/version" must be set and its value must be either "v1" or "v2".
    except:
    - when: {new: [v1, v2]}
      expect: &allowed {verdict: allow}

  - name: "${kind}: ${old} to ${new}"
    matrix: {kind: *kinds, old: *labels, new: *labels}
    oldObject: &old
      apiVersion: core.openmcp.cloud/v1alpha1
      kind: ${kind}
      metadata:
        name: demo
        namespace: default
        labels: ${old}
    object: *new
    expect: *required
    except:
    - when: {old: [nomap, absent, empty, v1], new: v1}
      expect: *allowed
    - when: {old: v2, new: v2}
      expect: *allowed
    - when: {new: [v1, v2]}
      expect: &immutable
        verdict: deny
        reason: Invalid
        message: The label "architecture.openmcp.cloud/version" is immutable, it may not be changed or removed once set. Adding it to existing resources is only allowed with "v1" as value.

  - name: "${kind}: terminating with ${old}, drops its finalizer"
    matrix: {kind: *kinds, old: *labels}
    oldObject: &terminating
      apiVersion: core.openmcp.cloud/v1alpha1
      kind: ${kind}
      metadata:
        name: demo
        namespace: default
        labels: ${old}
        deletionTimestamp: "2026-01-01T00:00:00Z"
        finalizers: [openmcp.cloud/cleanup]
    object: *old
    expect: *allowed

  - name: "${kind}: terminating, ${old} to ${new}"
    matrix:
      kind: *kinds
      old:
        v2: {architecture.openmcp.cloud/version: v2}
      new: *labels
    oldObject: *terminating
    object: *new
    expect: *required
    except:
    - when: {new: v2}
      expect: *allowed
    - when: {new: v1}
      expect: *immutable

  - name: "${kind}: delete with ${old}"
    matrix: {kind: *kinds, old: *labels}
    oldObject: *old
    expect: {verdict: unmatched}

  - name: other kinds need no label
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: demo, namespace: default}
    expect: {verdict: unmatched}
