package kubevirt

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/kubelet"
)

const (
	defaultUnschedulableTimeout = 5 * time.Minute
	pendingTimeout              = 15 * time.Minute
	// defaultLauncherTimeout is the middle of upstream's four to six minutes.
	defaultLauncherTimeout = 5 * time.Minute
)

func (m *migration) createTarget(ctx context.Context) error {
	if !canStartMigrating(m.vmi) {
		return nil
	}
	m.migrationSlots.Lock()
	defer m.migrationSlots.Unlock()
	if m.target == nil {
		m.wait = pollInterval
		if free, err := m.hasSlot(ctx); !free {
			return err
		}
		target, err := m.newTarget(ctx)
		if err != nil {
			return err
		}
		switch err := m.Create(ctx, target); {
		case err != nil && strings.Contains(err.Error(), "exceeded quota"):
			return m.ChangeStatus(ctx, m.obj, func() { addCondition(m.obj, rejectedByQuota) })
		case err != nil:
			return err
		}
	}
	return m.setPhase(ctx, kubevirtv1.MigrationScheduling)
}

func (m *migration) newTarget(ctx context.Context) (*corev1.Pod, error) {
	target := newTargetLauncher(m.vmi, m.obj)
	if cpu := m.vmi.Spec.Domain.CPU; cpu == nil || cpu.Model != kubevirtv1.CPUModeHostModel {
		return target, nil
	}
	var source corev1.Pod
	if err := m.Get(ctx, client.ObjectKey{Namespace: m.vmi.Namespace, Name: currentLauncherName(m.vmi)}, &source); err != nil {
		return nil, err
	}
	var host corev1.Node
	if err := m.Get(ctx, client.ObjectKey{Name: m.vmi.Status.NodeName}, &host); err != nil {
		return nil, err
	}
	label, err := hostModelLabel(&source, &host)
	target.Spec.NodeSelector[label] = "true"
	return target, err
}

// awaitTarget deletes a target pod that does not start. The migration then fails, and gives no reason.
func (m *migration) awaitTarget(ctx context.Context) (err error) {
	if kubelet.PodReady(m.target) {
		return m.setPhase(ctx, kubevirtv1.MigrationScheduled)
	}
	timeout := pendingTimeout
	if unschedulable(m.target) != nil {
		if timeout, err = knob.DurationOr(m.vmi, knob.UnschedulableTimeout, defaultUnschedulableTimeout); err != nil {
			return err
		}
	}
	if m.wait = m.timers.Remaining(m.obj, knob.UnschedulableTimeout, timeout); m.wait == 0 {
		return m.Remove(ctx, m.target)
	}
	return nil
}

// awaitGuest ends the target launcher when it has waited too long, which in turn fails the migration.
func (m *migration) awaitGuest(ctx context.Context) error {
	timeout, err := knob.DurationOr(m.vmi, knob.LauncherTimeout, defaultLauncherTimeout)
	if err != nil {
		return err
	}
	if m.wait = min(pollInterval, m.timers.Remaining(m.obj, knob.LauncherTimeout, timeout)); m.wait > 0 {
		return nil
	}
	return m.exit(ctx, m.target, "1")
}

// exit ends a launcher, whose pod stays behind.
func (m *migration) exit(ctx context.Context, launcher *corev1.Pod, code string) error {
	if launcher == nil || kubelet.PodFinished(launcher) {
		return nil
	}
	return m.Change(ctx, launcher, func() { launcher.Annotations[knob.ExitCode] = code })
}
