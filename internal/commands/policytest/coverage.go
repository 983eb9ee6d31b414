package policytest

import (
	"fmt"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/core/finding"
)

// Coverage counts the validations that were seen both to pass and to fail.
type Coverage struct {
	Validations int   `json:"validations"`
	Covered     int   `json:"covered"`
	Gaps        []Gap `json:"gaps"`
}

// Gap is a validation that never passed, or never failed. An error in it counts as neither.
type Gap struct {
	Policy     string `json:"policy"`
	Validation int    `json:"validation"`
	Expression string `json:"expression"`
	Passed     bool   `json:"passed"`
	Failed     bool   `json:"failed"`
	finding.Location
}

func (g Gap) String() string {
	missing := "neither passed nor failed"
	if g.Passed {
		missing = "never failed"
	} else if g.Failed {
		missing = "never passed"
	}
	if g.Validation < 0 {
		return fmt.Sprintf("the constraint %s %s", g.Policy, missing)
	}
	return fmt.Sprintf("validations[%d] of the policy %s %s", g.Validation, g.Policy, missing)
}

// coverage adds up the suites, which may share a policy's file.
type coverage struct {
	all   []*Gap
	known map[admission.Validation]*Gap
}

// track adds a cluster's validations, and returns the function that records their outcomes.
func (c *coverage) track(cluster *admission.Cluster) func([]admission.Check) {
	if c.known == nil {
		c.known = map[admission.Validation]*Gap{}
	}
	byCheck := map[admission.Check]*Gap{}
	for _, v := range cluster.Validations() {
		if c.known[v] == nil {
			c.known[v] = &Gap{Policy: v.Policy, Validation: v.Index, Expression: v.Expression, Location: v.At}
			c.all = append(c.all, c.known[v])
		}
		byCheck[admission.Check{Policy: v.Policy, Source: v.Source, Validation: v.Index}] = c.known[v]
	}
	return func(checks []admission.Check) {
		for _, check := range checks {
			seen := byCheck[admission.Check{Policy: check.Policy, Source: check.Source, Validation: check.Validation}]
			seen.Passed, seen.Failed = seen.Passed || check.Passed, seen.Failed || !check.Passed
		}
	}
}

func (c *coverage) summary() Coverage {
	summary := Coverage{Validations: len(c.all), Gaps: []Gap{}}
	for _, seen := range c.all {
		if seen.Passed && seen.Failed {
			summary.Covered++
		} else {
			summary.Gaps = append(summary.Gaps, *seen)
		}
	}
	return summary
}
