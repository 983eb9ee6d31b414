package fleet

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	operatorv1 "open-cluster-management.io/api/operator/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-run/precast/generators/multicluster/v1alpha1"
	"github.com/precast-run/precast/internal/agent/fleet/cause"
	"github.com/precast-run/precast/internal/agent/fleet/connect"
	"github.com/precast-run/precast/internal/agent/fleet/ledger"
	"github.com/precast-run/precast/internal/ocm"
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

// visit is one reconcile of one spoke.
type visit struct {
	*session
	name  string
	fleet *v1alpha1.MultiCluster
	hub   *hubState
	// spec is nil for a spoke that is no longer wanted.
	spec    *v1alpha1.Spoke
	install *ocm.Spoke
	// spoke is nil until it has been dialled.
	spoke *connect.Cluster

	// record and joined are edited during the visit. Stored is nil until the
	// agent has a hand in the spoke, and so something to undo.
	record       *v1alpha1.SpokeRecord
	joined       bool
	stored       *v1alpha1.SpokeRecord
	storedJoined bool
	// note is added to the message of a good outcome.
	note string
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

// report stores the record, if there is something on it to keep, and makes conditions the spoke's only ones.
func (v *visit) report(ctx context.Context, conditions ...v1alpha1.Condition) error {
	keep := v.stored != nil || v.joined
	unchanged := !keep || v.saved()
	for _, condition := range conditions {
		unchanged = unchanged && ledger.Holds(&v.fleet.Status, condition, v.fleet.Generation)
	}
	if unchanged {
		return nil
	}
	return v.ledger.Update(ctx, func(fresh *v1alpha1.MultiCluster) error {
		if keep {
			if err := v.put(fresh); err != nil {
				return err
			}
		}
		v.replaceConditions(&fresh.Status, conditions...)
		return nil
	})
}

func (v *visit) replaceConditions(status *v1alpha1.Status, conditions ...v1alpha1.Condition) {
	for _, conditionType := range []string{v1alpha1.JoinedType(v.name), v1alpha1.HealthyType(v.name), v1alpha1.UnjoinedType(v.name)} {
		if !slices.ContainsFunc(conditions, func(c v1alpha1.Condition) bool { return c.Type == conditionType }) {
			ledger.DropCondition(status, conditionType)
		}
	}
	for _, condition := range conditions {
		ledger.SetCondition(status, condition, v.fleet.Generation)
	}
}

// save stores the record before a step that a later visit must know about.
func (v *visit) save(ctx context.Context) error {
	if v.saved() {
		return nil
	}
	if err := v.ledger.Update(ctx, v.put); err != nil {
		return err
	}
	v.stored, v.storedJoined = v.record.DeepCopy(), v.joined
	return nil
}

func (v *visit) saved() bool {
	return v.joined == v.storedJoined && equality.Semantic.DeepEqual(v.record, v.stored)
}

// put refuses to store what was decided on a stale view: a first record for a
// spoke that has since been dropped, or one that would lose a token that a user has just minted.
func (v *visit) put(fresh *v1alpha1.MultiCluster) error {
	current, _ := ledger.Record(&fresh.Status, v.name)
	if (current == nil && ledger.Wanted(fresh, v.name) == nil) || (current != nil && tokenID(current) != tokenID(v.stored)) {
		return cause.New(cause.Registering, "the fleet changed during this step")
	}
	ledger.SetRecord(&fresh.Status, v.record, v.joined)
	return nil
}

func tokenID(record *v1alpha1.SpokeRecord) string {
	if record == nil || record.Token == nil {
		return ""
	}
	return record.Token.ID
}

// dial connects to the spoke, or to the hosting cluster of a hosted one, and returns its Klusterlet or nil.
func (v *visit) dial(ctx context.Context) (*operatorv1.Klusterlet, error) {
	var err error
	if v.spoke, err = v.dialer.Dial(ctx, v.record.Kubeconfig); err != nil {
		return nil, err
	}
	return connect.Find[operatorv1.Klusterlet](ctx, v.spoke, "", v.record.KlusterletName)
}

// secret returns one of the klusterlet's Secrets, or nil.
func (v *visit) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	return connect.Find[corev1.Secret](ctx, v.spoke, ocm.AgentNamespace(v.record.KlusterletName), name)
}
