// Package policies embeds the built-in policies. Each lies beside its tests,
// which `precast policy test policies` runs.
package policies

import "embed"

// Files holds the Rego guardrails, in guardrails/, and the admission policy
// that keeps architecture versions from changing, in architecture/policy.yaml.
//
//go:embed guardrails/*.rego architecture/policy.yaml
var Files embed.FS
