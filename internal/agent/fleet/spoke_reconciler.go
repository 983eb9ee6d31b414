package fleet

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-run/precast/generators/multicluster/v1alpha1"
	"github.com/precast-run/precast/internal/agent/fleet/ledger"
)

type spokeKey struct {
	Fleet types.NamespacedName
	Name  string
}

// spokeReconciler takes one spoke a step nearer to its spec, or to its removal.
type spokeReconciler struct {
	*operator
	pace *pace[spokeKey]
}

func (r *spokeReconciler) Reconcile(ctx context.Context, key spokeKey) (reconcile.Result, error) {
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("fleet", key.Fleet.String(), "spoke", key.Name))
	v := r.begin(key)
	if v == nil {
		r.pace.forget(key)
		return reconcile.Result{}, nil
	}
	// A removal that has begun is finished first, even if the spoke is wanted again.
	if v.spec == nil || v.record.Removal != nil {
		return r.pace.after(ctx, key, v.leave(ctx))
	}
	return r.pace.after(ctx, key, v.stay(ctx))
}

// begin returns nil for a spoke that is neither wanted nor on record.
func (o *operator) begin(key spokeKey) *visit {
	s := o.session(key.Fleet)
	if s == nil || s.hub.Load() == nil {
		return nil
	}
	v := &visit{session: s, name: key.Name, fleet: s.ledger.Fleet(), hub: s.hub.Load()}
	v.spec = ledger.Wanted(v.fleet, key.Name)
	v.stored, v.storedJoined = ledger.Record(&v.fleet.Status, key.Name)
	if v.spec == nil && v.stored == nil {
		s.refusals.Delete(key.Name)
		return nil
	}
	v.record, v.joined = cmp.Or(v.stored.DeepCopy(), &v1alpha1.SpokeRecord{}), v.storedJoined
	return v
}

// stay joins or tends a wanted spoke, and reports on it.
func (v *visit) stay(ctx context.Context) error {
	ledger.Remember(v.record, v.spec)
	outcome := v.join(ctx)
	if ctx.Err() != nil {
		return outcome
	}

	joined := ledger.Met(v1alpha1.JoinedType(v.name), "Joined", "The spoke has joined the hub.")
	healthy := ledger.Met(v1alpha1.HealthyType(v.name), "Available", "The spoke is available."+v.note)
	conditions := []v1alpha1.Condition{joined, healthy}
	switch {
	case !v.joined:
		conditions = []v1alpha1.Condition{ledger.Unmet(joined.Type, outcome)}
	case outcome != nil:
		conditions[1] = ledger.Unmet(healthy.Type, outcome)
	}
	if err := v.report(ctx, conditions...); err != nil {
		return err
	}
	return outcome
}
