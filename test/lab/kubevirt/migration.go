package kubevirt

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

const (
	// pollInterval is for what sends a migration no event: a slot, a quota, or the state of its host.
	pollInterval = 200 * time.Millisecond

	abortRequested  = kubevirtv1.VirtualMachineInstanceMigrationAbortRequested
	rejectedByQuota = kubevirtv1.VirtualMachineInstanceMigrationRejectedByResourceQuota
)

func (s *simulation) addMigrations() error {
	syncMigration := func(ctx context.Context, obj *kubevirtv1.VirtualMachineInstanceMigration) (reconcile.Result, error) {
		m := &migration{simulation: s, obj: obj}
		err := m.sync(ctx)
		return reconcile.Result{RequeueAfter: m.wait}, err
	}
	return s.Controller("migration").
		For(&kubevirtv1.VirtualMachineInstanceMigration{}, builder.OnlyMetadata).
		WatchesMetadata(&kubevirtv1.VirtualMachineInstance{}, s.enqueueMigrations(client.Object.GetName)).
		WatchesMetadata(&corev1.Pod{}, s.enqueueMigrations(func(pod client.Object) string {
			return pod.GetAnnotations()[kubevirtv1.DomainAnnotation]
		})).
		Complete(simulator.Reconciler(s.Cluster, syncMigration))
}

// enqueueMigrations wakes the migrations of the VMI that an object belongs to.
func (s *simulation) enqueueMigrations(vmiName func(client.Object) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		// Reading the cache is enough: a migration that is missing from it will get an event of its own.
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kubevirtv1.VirtualMachineInstanceMigrationGroupVersionKind)
		err := s.Manager.GetCache().List(ctx, &list,
			client.InNamespace(obj.GetNamespace()), client.MatchingLabels{kubevirtv1.MigrationSelectorLabel: vmiName(obj)})
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot list a VMI's migrations", "vmi", vmiName(obj))
		}
		requests := make([]reconcile.Request, len(list.Items))
		for i := range list.Items {
			requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
		}
		return requests
	})
}

func (s *simulation) migrationsOf(ctx context.Context, vmi client.Object) ([]kubevirtv1.VirtualMachineInstanceMigration, error) {
	var list kubevirtv1.VirtualMachineInstanceMigrationList
	err := s.List(ctx, &list, client.InNamespace(vmi.GetNamespace()), client.MatchingLabels{kubevirtv1.MigrationSelectorLabel: vmi.GetName()})
	return list.Items, err
}

// migration holds the state of one reconcile, which advances a migration by at most one phase.
type migration struct {
	*simulation
	obj    *kubevirtv1.VirtualMachineInstanceMigration
	vmi    *kubevirtv1.VirtualMachineInstance
	target *corev1.Pod   // nil if there is none
	wait   time.Duration // when to look again if nothing changes
}

func (m *migration) sync(ctx context.Context) (err error) {
	if m.vmi, err = simulator.Find[kubevirtv1.VirtualMachineInstance](ctx, m, m.obj.Namespace, m.obj.Spec.VMIName); err != nil {
		return err
	}
	if m.obj.IsFinal() || m.vmi == nil {
		return m.release(ctx)
	}
	if m.target, err = simulator.Find[corev1.Pod](ctx, m, m.obj.Namespace, launcherName(m.vmi, m.obj.UID)); err != nil {
		return err
	}

	switch state := m.state(); {
	case state != nil && state.Completed && !state.Failed:
		return m.succeed(ctx)
	case state != nil && state.Failed:
		return m.fail(ctx, state.FailureReason)
	case m.obj.DeletionTimestamp != nil && !hasCondition(m.obj, abortRequested):
		return m.ChangeStatus(ctx, m.obj, func() { addCondition(m.obj, abortRequested) })
	// From the hand-over until the transfer, a deletion stops nothing.
	case m.obj.DeletionTimestamp != nil && state == nil:
		return m.fail(ctx, "the migration was aborted")
	case m.vmi.IsFinal():
		return m.fail(ctx, "the VMI has ended")
	default:
		return m.advance(ctx)
	}
}

func (m *migration) advance(ctx context.Context) error {
	switch state := m.state(); {
	case m.obj.Status.Phase == kubevirtv1.MigrationPhaseUnset:
		return m.setPhase(ctx, kubevirtv1.MigrationPending)
	case m.obj.Status.Phase == kubevirtv1.MigrationPending:
		return m.createTarget(ctx)
	case m.target == nil || m.target.DeletionTimestamp != nil || kubelet.PodFinished(m.target):
		return m.fail(ctx, "Target pod is down")
	case m.obj.Status.Phase == kubevirtv1.MigrationScheduling:
		return m.awaitTarget(ctx)
	case state == nil:
		return m.handOver(ctx)
	case m.obj.Status.Phase == kubevirtv1.MigrationScheduled:
		return m.setPhase(ctx, kubevirtv1.MigrationPreparingTarget)
	case m.obj.Status.Phase == kubevirtv1.MigrationPreparingTarget && knob.On(m.vmi, knob.MigrationStaysPreparing):
		return m.awaitGuest(ctx)
	case m.obj.Status.Phase == kubevirtv1.MigrationPreparingTarget:
		return m.setPhase(ctx, kubevirtv1.MigrationTargetReady)
	default:
		return m.send(ctx)
	}
}

// send is the part of virt-handler on the source host, so none of it happens while that host is down.
func (m *migration) send(ctx context.Context) error {
	host, err := simulator.Find[corev1.Node](ctx, m, "", m.vmi.Status.NodeName)
	switch state := m.state(); {
	case err != nil:
		return err
	case !kubelet.NodeReady(host) || kubelet.HostOff(host):
		return m.awaitGuest(ctx)
	case state.StartTimestamp == nil:
		return m.Change(ctx, m.vmi, func() { state.StartTimestamp = new(metav1.Now()) })
	case m.obj.Status.Phase == kubevirtv1.MigrationTargetReady:
		return m.setPhase(ctx, kubevirtv1.MigrationRunning)
	case m.obj.DeletionTimestamp != nil:
		return m.fail(ctx, "the migration was aborted")
	default:
		return m.transfer(ctx)
	}
}

// state returns the VMI's migration state if it is about this migration.
func (m *migration) state() *kubevirtv1.VirtualMachineInstanceMigrationState {
	if state := m.vmi.Status.MigrationState; state != nil && state.MigrationUID == m.obj.UID {
		return state
	}
	return nil
}

// handOver writes the migration into the VMI's status, where it has not appeared before.
func (m *migration) handOver(ctx context.Context) error {
	return m.Change(ctx, m.vmi, func() {
		metav1.SetMetaDataLabel(&m.vmi.ObjectMeta, kubevirtv1.MigrationTargetNodeNameLabel, m.target.Spec.NodeName)
		m.vmi.Status.MigrationState = &kubevirtv1.VirtualMachineInstanceMigrationState{
			MigrationUID: m.obj.UID,
			SourceNode:   m.vmi.Status.NodeName,
			SourcePod:    currentLauncherName(m.vmi),
			TargetNode:   m.target.Spec.NodeName,
			TargetPod:    m.target.Name,
		}
	})
}

// transfer ends with one write that moves the VMI and clears its mark.
func (m *migration) transfer(ctx context.Context) error {
	duration, err := knob.Duration(m.vmi, knob.MigrationDuration)
	if err != nil {
		return err
	}
	if m.wait = m.timers.Remaining(m.obj, knob.MigrationDuration, duration); m.wait > 0 {
		return nil
	}
	if knob.On(m.vmi, knob.MigrationFails) {
		return m.fail(ctx, "the transfer failed")
	}
	return m.Change(ctx, m.vmi, func() {
		state := m.state()
		state.Completed, state.EndTimestamp = true, new(metav1.Now())
		setHost(m.vmi, state.TargetNode)
		m.vmi.Status.EvacuationNodeName = ""
	})
}

// succeed leaves the source pod behind as Completed, as upstream does.
func (m *migration) succeed(ctx context.Context) error {
	source, err := simulator.Find[corev1.Pod](ctx, m, m.obj.Namespace, m.state().SourcePod)
	if err != nil {
		return err
	}
	if err := m.exit(ctx, source, "0"); err != nil {
		return err
	}
	return m.setPhase(ctx, kubevirtv1.MigrationSucceeded)
}

// fail leaves the VMI where it is, with its mark. A target pod that was handed over stays, as Completed.
func (m *migration) fail(ctx context.Context, reason string) error {
	if state := m.state(); state != nil && !state.Failed {
		err := m.Change(ctx, m.vmi, func() {
			state.Completed, state.Failed, state.FailureReason, state.EndTimestamp = true, true, reason, new(metav1.Now())
			if m.obj.DeletionTimestamp != nil && m.obj.Status.Phase == kubevirtv1.MigrationRunning {
				state.AbortRequested, state.AbortStatus = true, kubevirtv1.MigrationAbortSucceeded
			}
		})
		if err != nil {
			return err
		}
	}
	if m.state() == nil && m.target != nil {
		if err := m.Remove(ctx, m.target); err != nil {
			return err
		}
	} else if err := m.exit(ctx, m.target, "0"); err != nil {
		return err
	}
	return m.setPhase(ctx, kubevirtv1.MigrationFailed)
}

// release removes the finalizer of a finished migration, and deletes a migration whose VMI is gone.
func (m *migration) release(ctx context.Context) error {
	err := m.Change(ctx, m.obj, func() {
		controllerutil.RemoveFinalizer(m.obj, kubevirtv1.VirtualMachineInstanceMigrationFinalizer)
	})
	if err != nil || m.vmi != nil {
		return err
	}
	return m.Remove(ctx, m.obj)
}

// setPhase copies the VMI's migration state only at the end. Until then it names just the source pod.
func (m *migration) setPhase(ctx context.Context, phase kubevirtv1.VirtualMachineInstanceMigrationPhase) error {
	return m.ChangeStatus(ctx, m.obj, func() {
		status := &m.obj.Status
		status.Phase = phase
		status.PhaseTransitionTimestamps = append(status.PhaseTransitionTimestamps,
			kubevirtv1.VirtualMachineInstanceMigrationPhaseTransitionTimestamp{Phase: phase, PhaseTransitionTimestamp: metav1.Now()})
		switch state := m.state(); {
		case phase == kubevirtv1.MigrationPending:
			status.MigrationState = &kubevirtv1.VirtualMachineInstanceMigrationState{SourcePod: currentLauncherName(m.vmi)}
		case phase == kubevirtv1.MigrationScheduling:
			status.Conditions = slices.DeleteFunc(status.Conditions, func(c migrationCondition) bool { return c.Type == rejectedByQuota })
		case m.obj.IsFinal() && state != nil:
			status.MigrationState = state.DeepCopy()
		}
	})
}

type migrationCondition = kubevirtv1.VirtualMachineInstanceMigrationCondition

func hasCondition(obj *kubevirtv1.VirtualMachineInstanceMigration, kind kubevirtv1.VirtualMachineInstanceMigrationConditionType) bool {
	return slices.ContainsFunc(obj.Status.Conditions, func(c migrationCondition) bool { return c.Type == kind })
}

// addCondition gives neither a reason nor a message, as upstream.
func addCondition(obj *kubevirtv1.VirtualMachineInstanceMigration, kind kubevirtv1.VirtualMachineInstanceMigrationConditionType) {
	if !hasCondition(obj, kind) {
		obj.Status.Conditions = append(obj.Status.Conditions, migrationCondition{Type: kind, Status: corev1.ConditionTrue, LastProbeTime: metav1.Now()})
	}
}
