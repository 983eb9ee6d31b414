component/invalid: >-
  A hand-written component is malformed, or kustomize cannot apply it.
component/forbidden: >-
  A component uses a remote reference or a plugin, either of which would make the render depend on more than the
  project.
