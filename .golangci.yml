version: "2"

linters:
  default: none
  enable:
  - bodyclose
  - depguard
  - errcheck
  - errorlint
  - gocritic
  - govet
  - ineffassign
  - misspell
  - nilerr
  - revive
  - staticcheck
  - testifylint
  - unconvert
  - unused
  settings:
    depguard:
      rules:
        # The agent links the generators, and must stay small.
        light:
          files:
          - "**/generators/**"
          - "**/lock/*.go"
          - "**/internal/agent/**"
          - "**/cmd/precast-agent/**"
          - "!$test"
          deny:
          - {pkg: cuelang.org, desc: the agent must not link CUE}
          - {pkg: github.com/open-policy-agent, desc: the agent must not link OPA}
          - {pkg: sigs.k8s.io/kustomize, desc: the agent must not link kustomize}
          - {pkg: helm.sh, desc: the agent must not link Helm}
        # Imports follow the pipeline, and never point back.
        reading:
          files:
          - "**/internal/{document,finding,object,project,input,schema,kinds}/**"
          - "!$test"
          deny:
          - {pkg: github.com/precast-run/precast/internal/render, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/gate, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/overlay, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/output, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/pipeline, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/cli, desc: that is a later stage}
        rendering:
          files:
          - "**/internal/{render,component}/**"
          - "!$test"
          deny:
          - {pkg: github.com/precast-run/precast/internal/gate, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/admission, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/rego, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/output, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/pipeline, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/cli, desc: that is a later stage}
        checking:
          files:
          - "**/internal/{gate,admission,rego,guardrail,kubecheck}/**"
          - "!$test"
          deny:
          - {pkg: github.com/precast-run/precast/internal/render, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/overlay, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/output, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/pipeline, desc: that is a later stage}
          - {pkg: github.com/precast-run/precast/internal/cli, desc: that is a later stage}

formatters:
  enable:
  - gofmt
  - goimports
  settings:
    goimports:
      local-prefixes:
      - github.com/precast-run/precast

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
