package admission

import (
	"errors"
	"fmt"

	"github.com/precast-run/precast/internal/check/admission/webhook"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/worker"
)

// Sandbox is where the programs of one cluster's webhook run.
type Sandbox struct {
	// Judge is [webhook.Engine.Judge].
	Judge func(request []byte, inventory *worker.Attachment, policies []*webhook.Policy) ([]webhook.Verdict, error)
	// Inventory is called only if some program looks objects up.
	Inventory func() *worker.Attachment
	// StoppedRule is that of the finding about a program that passes a limit.
	StoppedRule string
}

// Question is a program that a request goes to.
type Question struct {
	Program *webhook.Policy
	// Source is the object that is blamed if the program passes a limit.
	Source  object.ID
	LooksUp bool
	Record  func(webhook.Verdict)
}

// Ask sends the request to all the programs in one call, and has each verdict recorded.
func (r *Review) Ask(sandbox Sandbox, questions []Question) error {
	if len(questions) == 0 {
		return nil
	}
	var inventory *worker.Attachment
	programs := make([]*webhook.Policy, len(questions))
	for i, q := range questions {
		programs[i] = q.Program
		if q.LooksUp {
			inventory = sandbox.Inventory()
		}
	}
	verdicts, err := sandbox.Judge(r.encoded(), inventory, programs)
	if stopped, ok := errors.AsType[*webhook.StoppedError](err); ok {
		return &StoppedError{questions[stopped.Index].Source, sandbox.StoppedRule, stopped}
	}
	if err != nil {
		return err
	}
	for i, q := range questions {
		q.Record(verdicts[i])
	}
	return nil
}

// StoppedError reports a policy that passed a limit of time or memory.
type StoppedError struct {
	Policy object.ID
	// Rule is that of the finding.
	Rule string
	err  error
}

func (e *StoppedError) Error() string {
	return fmt.Sprintf("the policy was stopped: %v", e.err)
}

// Finding reports the error at the policy.
func (e *StoppedError) Finding(c *Cluster) finding.Finding {
	return c.webhookObject(e.Policy).Error(e.Rule, "metadata.name", e.Error(),
		"Look for a call that makes a huge range, text or collection, and for nested iteration.")
}
