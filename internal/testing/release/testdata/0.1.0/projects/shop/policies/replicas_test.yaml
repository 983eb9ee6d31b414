apiVersion: precast.run/v1alpha1
kind: PolicyTest
metadata: {name: replicas}
spec:
  cluster: [replicas.yaml]
  tests:
  - name: scaling to ${replicas}
    matrix: {replicas: [3, 4]}
    oldObject: ../apps/storefront/storefront.yaml
    patch: {spec: {replicas: "${replicas}"}}
    expect: {verdict: allow}
    except:
    - when: {replicas: 4}
      expect: {verdict: deny, policy: replica-limit, message: too many replicas}
  - name: deleting is free
    oldObject: ../apps/storefront/storefront.yaml
    user: {name: dev, groups: [shop]}
    expect: {verdict: unmatched}
