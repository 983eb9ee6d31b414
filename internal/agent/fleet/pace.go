package fleet

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-run/precast/internal/agent/fleet/cause"
)

// pace decides when to look at something again.
type pace[Key comparable] struct {
	resync  time.Duration
	waiting workqueue.TypedRateLimiter[Key]
	// steps holds the message of what each key last waited for.
	steps sync.Map
}

func newPace[Key comparable](resync time.Duration) *pace[Key] {
	return &pace[Key]{resync: resync, waiting: backoff[Key](resync / 4)}
}

// after returns the result of a reconcile. A fault goes to the controller,
// which logs it and backs off. A wait backs off too, but starts over at each new step.
func (p *pace[Key]) after(ctx context.Context, key Key, outcome error) (reconcile.Result, error) {
	select {
	case <-ctx.Done():
		// What a shutdown cuts short is no fault.
		return reconcile.Result{}, nil
	default:
	}
	switch {
	case outcome == nil:
		p.forget(key)
		return reconcile.Result{RequeueAfter: wait.Jitter(p.resync, 0.2)}, nil
	case !cause.Of(outcome).Passing():
		return reconcile.Result{}, outcome
	}
	if step, _ := p.steps.Swap(key, outcome.Error()); step != outcome.Error() {
		p.waiting.Forget(key)
		log.FromContext(ctx).V(1).Info("Waiting", "for", outcome.Error())
	}
	return reconcile.Result{RequeueAfter: p.waiting.When(key)}, nil
}

func (p *pace[Key]) forget(key Key) {
	p.steps.Delete(key)
	p.waiting.Forget(key)
}
