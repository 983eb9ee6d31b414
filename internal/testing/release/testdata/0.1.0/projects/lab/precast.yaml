apiVersion: precast.run/v1alpha1
kind: Project
metadata: {name: lab}
spec:
  agent: {image: "registry.example.com/precast-agent:0.1.0"}
  output: {overlays: rendered/overlays, golden: rendered/golden}
  delivery:
    tool: flux
    repoURL: https://git.example.com/lab.git
    revisions:
    - {apps: [fleet], revision: v0.3.0}
  clusters:
  - name: lab
  apps:
  - {name: fleet, inputs: [fleetconfig.yaml]}
