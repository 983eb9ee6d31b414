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
