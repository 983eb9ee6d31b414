version: "2"

run:
  build-tags: [argocd, browser, corpus, flux, ogx]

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
        # Each group of internal/ may import only what it lists of this module, so a new package is covered too.
        core:
          list-mode: lax
          files: ["**/internal/core/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/generators$
          deny: &rest [{pkg: github.com/precast-run/precast/, desc: "the group may not import it: see docs/reference/packages.md"}]
        systems:
          list-mode: lax
          files: ["**/internal/systems/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/systems
          - github.com/precast-run/precast/generators$
          - github.com/precast-run/precast/generators/multicluster/v1alpha1
          - github.com/precast-run/precast/lock$
          - github.com/precast-run/precast/maas$
          deny: *rest
        source:
          list-mode: lax
          files: ["**/internal/source/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/build
          - github.com/precast-run/precast/internal/source
          - github.com/precast-run/precast/generators$
          - github.com/precast-run/precast/generators/multicluster/v1alpha1
          - github.com/precast-run/precast/lock$
          - github.com/precast-run/precast/maas$
          deny: *rest
        build:
          list-mode: lax
          files: ["**/internal/build/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/systems
          - github.com/precast-run/precast/internal/build
          - github.com/precast-run/precast/generators
          - github.com/precast-run/precast/schemas
          - github.com/precast-run/precast/lock$
          - github.com/precast-run/precast/maas$
          deny: *rest
        check:
          list-mode: lax
          files: ["**/internal/check/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/check
          - github.com/precast-run/precast/policies
          - github.com/precast-run/precast/generators$
          - github.com/precast-run/precast/generators/multicluster/v1alpha1
          - github.com/precast-run/precast/lock$
          - github.com/precast-run/precast/maas$
          deny: *rest
        emit:
          list-mode: lax
          files: ["**/internal/emit/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/source/project
          - github.com/precast-run/precast/internal/emit
          - github.com/precast-run/precast/generators$
          - github.com/precast-run/precast/generators/multicluster/v1alpha1
          - github.com/precast-run/precast/lock$
          - github.com/precast-run/precast/maas$
          deny: *rest
        diff:
          list-mode: lax
          files: ["**/internal/diff/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/build/kinds
          - github.com/precast-run/precast/internal/check
          - github.com/precast-run/precast/internal/emit/delivery
          - github.com/precast-run/precast/internal/diff
          - github.com/precast-run/precast/generators$
          - github.com/precast-run/precast/generators/multicluster/v1alpha1
          - github.com/precast-run/precast/lock$
          - github.com/precast-run/precast/maas$
          deny: *rest
        report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/build/kinds
          - github.com/precast-run/precast/internal/source/project
          - github.com/precast-run/precast/internal/check/guardrail
          - github.com/precast-run/precast/internal/emit/output
          - github.com/precast-run/precast/internal/diff
          - github.com/precast-run/precast/internal/report
          deny: *rest
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/source
          - github.com/precast-run/precast/internal/build
          - github.com/precast-run/precast/internal/check
          - github.com/precast-run/precast/internal/diff
          - github.com/precast-run/precast/internal/emit
          - github.com/precast-run/precast/internal/engine
          - github.com/precast-run/precast/internal/report/mask
          - github.com/precast-run/precast/generators$
          - github.com/precast-run/precast/generators/multicluster/v1alpha1
          - github.com/precast-run/precast/lock$
          - github.com/precast-run/precast/maas$
          deny: *rest
        commands:
          files: ["**/internal/commands/**", "!$test"]
          deny:
          - {pkg: github.com/precast-run/precast/internal/cli, desc: a command's work does not know its flags}
          - {pkg: github.com/spf13/cobra, desc: flags belong in internal/cli}
        # It holds only flags, so it reaches the stages through the engine and the commands.
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/check/admission$
          deny:
          - {pkg: github.com/precast-run/precast/internal/check, desc: &work the work belongs in internal/commands or the engine}
          - {pkg: github.com/precast-run/precast/internal/build/helm, desc: *work}
          - {pkg: github.com/precast-run/precast/internal/build/schema, desc: *work}
          - {pkg: github.com/precast-run/precast/internal/emit/golden, desc: *work}
          - {pkg: github.com/precast-run/precast/internal/emit/overlay, desc: *work}
          - {pkg: github.com/precast-run/precast/internal/emit/delivery, desc: *work}
          - {pkg: github.com/precast-run/precast/internal/systems, desc: *work}
        image:
          list-mode: lax
          files: ["**/internal/image/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/systems
          - github.com/precast-run/precast/internal/image
          - github.com/precast-run/precast/generators$
          - github.com/precast-run/precast/lock$
          deny: *rest
        agent:
          list-mode: lax
          files: ["**/internal/agent/**", "!$test"]
          allow:
          - github.com/precast-run/precast/internal/core
          - github.com/precast-run/precast/internal/systems
          - github.com/precast-run/precast/internal/agent
          - github.com/precast-run/precast/generators
          - github.com/precast-run/precast/lock$
          - github.com/precast-run/precast/maas$
          deny: *rest
        # Upstream does not support it as a library, so one package stands between it and the rest.
        kubernetes:
          files: ["$all", "!**/internal/check/kubernetes/**"]
          deny:
          - {pkg: k8s.io/kubernetes/, desc: only internal/check/kubernetes may import it}

formatters:
  enable:
  - gofmt
  - goimports
  - golines
  settings:
    golines:
      max-len: 120
      tab-len: 4
      reformat-tags: false
    goimports:
      local-prefixes:
      - github.com/precast-run/precast

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
