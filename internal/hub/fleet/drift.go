package fleet

import (
	"context"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// watchForDrift notes each edit or deletion of a policy, so that the hub applies its own policies again.
func (m *clusterManager) watchForDrift(ctx context.Context, mgr manager.Manager) error {
	informer, err := mgr.GetCache().GetInformer(ctx, &v1alpha1.EvacuationPolicy{})
	if err != nil {
		return err
	}
	edited := predicate.Or(predicate.TypedGenerationChangedPredicate[*v1alpha1.EvacuationPolicy]{}, predicate.TypedLabelChangedPredicate[*v1alpha1.EvacuationPolicy]{})
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		UpdateFunc: func(before, after any) {
			if edited.Update(event.TypedUpdateEvent[*v1alpha1.EvacuationPolicy]{ObjectOld: before.(*v1alpha1.EvacuationPolicy), ObjectNew: after.(*v1alpha1.EvacuationPolicy)}) {
				m.cluster.noteDrift()
			}
		},
		DeleteFunc: func(any) { m.cluster.noteDrift() },
	})
	return err
}
