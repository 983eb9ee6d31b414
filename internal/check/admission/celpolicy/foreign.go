package celpolicy

import (
	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/precast-run/precast/internal/core/finding"
)

// Validator compiles a policy that a webhook runs with a server's code. No server has to store it, so it may use every
// library, and its conditions may use its variables.
func Validator(policy *v1.ValidatingAdmissionPolicy) (validating.Validator, finding.List) {
	c, err := newCompiler(int(environment.DefaultCompatibilityVersion().Minor()) + 1)
	if err != nil {
		return nil, finding.List{
			finding.NewError(RuleCompile, finding.Field("spec"), err.Error(), "Report this as a bug in precast."),
		}
	}
	c.isOfWebhook = true
	return c.validating(policy).Evaluator, c.problems
}
