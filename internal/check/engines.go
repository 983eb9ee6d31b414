package check

import (
	"context"
	"slices"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/check/waiver"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// addWebhooks puts the policies of Gatekeeper and Kyverno among the held objects into force.
func (c *Change) addWebhooks(ctx context.Context) {
	gatekeeper, gatekeeperProblems := c.gatekeeper.Load(ctx, c.api, c.held)
	kyverno, kyvernoProblems := c.kyverno.Load(c.api, c.held, c.assumedFilters)
	for _, w := range []*admission.Webhook{gatekeeper, kyverno} {
		if w != nil {
			c.api.AddWebhook(w)
		}
	}
	for _, f := range slices.Concat(gatekeeperProblems, kyvernoProblems) {
		if f.Rule == webhook.RuleNotRun {
			c.notRun = append(c.notRun, f)
		} else {
			c.unstorable = append(c.unstorable, f)
		}
	}
}

// checkOtherEngines warns of the policies that the cluster enforces and precast does not.
func checkOtherEngines(_ context.Context, c *Change) finding.List {
	findings := slices.Clone(c.notRun)
	for _, o := range c.existing {
		findings = append(findings, o.Place(c.api.NotRunAmongPolicies(o)...)...)
	}
	for _, o := range c.After.Objects {
		findings = append(findings, o.Place(admission.NotRun(o)...)...)
	}
	for i, f := range findings {
		if f.Rule == webhook.RuleNotRun {
			findings[i].Resolution += "\nTo accept that, " + waiver.Hint(f.Rule, object.ID(f.About))
			findings[i].IsOpinion = true
		}
	}
	return findings
}
