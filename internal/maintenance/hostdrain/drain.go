// Package hostdrain empties a host of the infra cluster.
//
// A drain cordons the host, requests the evacuation of each External VM, waits
// until those VMs have left, and then evicts the remaining pods as kubectl drain
// does, but in order: a pod leaves after those that it serves.
// It never evicts the pod of a VM that Evacuator moves. KubeVirt would mark
// that VM, and other controllers delete the Machine of every marked VM, or drain its node.
// The VMs of a Cluster API cluster that Evacuator does not serve are left to their provider, which needs that mark.
//
// Call Begin once, and then Pass until it reports Drained or fails permanently.
// A pass never waits, and a Drainer keeps nothing in memory. What one pass must
// tell the next is in a State, which the caller may store as JSON.
package hostdrain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// Options say which host to drain, and how.
type Options struct {
	Host string
	// Owner is the owner of the requests that the drain makes.
	Owner string
	// Deadline is when the evacuations are forced. With nil they never are.
	Deadline *metav1.Time
	// DefaultStrategy is the eviction strategy of VMs that name none.
	DefaultStrategy kubevirtv1.EvictionStrategy
	// MigrateAtOnce has KubeVirt migrate its VMs while the External ones leave, and not after them.
	MigrateAtOnce bool

	// These mean what kubectl drain's flags of the same names do.
	Force, DeleteEmptyDirData, IgnoreDaemonSets         bool
	GracePeriodSeconds, SkipWaitForDeleteTimeoutSeconds int
}

// Drainer drains one host.
type Drainer struct {
	Options
	Infra host.Clients
	Clock clock.PassiveClock
}

// Progress says how far a drain has come.
type Progress struct {
	// Drained is true once the host is empty.
	Drained bool
	// VMs are the VMs that Evacuator moves, including those that have left.
	VMs []progress.Entry
	// Pods are the pods that are still to go. It is empty until all those VMs have left.
	Pods []Pod
	// EarlierDeadline is set if a request has a deadline that comes before the drain's own, and so overrides it.
	EarlierDeadline *metav1.Time
	// HostDown is nil unless the host is down.
	HostDown *host.Outage
	// MigrationsErr says why Pods cannot tell what KubeVirt's own migrations wait for.
	MigrationsErr error
	// ServedUnknown is true if the host has VMs of Cluster API, and the caller may not list the Leases of the served clusters.
	ServedUnknown bool
}

// Pod is a pod that keeps the host from being empty.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Reason is set if KubeVirt's own migration of the pod's VM has one.
	Reason v1alpha1.Reason `json:"reason,omitempty"`
	// Message says what the pod is waiting for.
	Message string `json:"message"`
	// Leaving is true if the pod is on its way out, and Blocked if something refuses to let it go. It may be neither.
	Leaving bool `json:"-"`
	Blocked bool `json:"-"`
}

// Check returns a BlockedError if the drain could not finish. Otherwise a pod
// that may not be evicted would be found only hours later, when the VMs have left.
func (d *Drainer) Check(ctx context.Context) error {
	c, err := d.readContents(ctx)
	if err != nil {
		return err
	}
	return c.checkDrainable(d.DeleteEmptyDirData)
}

// Begin cordons the host, unless Check would fail.
func (d *Drainer) Begin(ctx context.Context) error {
	c, err := d.readContents(ctx)
	if err != nil {
		return err
	}
	if err := c.checkDrainable(d.DeleteEmptyDirData); err != nil {
		return fmt.Errorf("host %s cannot be drained, so nothing was changed: %w", d.Host, err)
	}
	if c.host.Spec.Unschedulable {
		return nil
	}
	return host.Cordon(ctx, d.Infra.Clientset, d.Host, true)
}

// Pass reads the host and does whatever is missing. It updates the state, also when
// it fails. The Progress is nil if the pass failed before it could tell any.
// An error is worth another pass unless IsPermanent says otherwise.
func (d *Drainer) Pass(ctx context.Context, state *State) (*Progress, error) {
	c, err := d.readContents(ctx)
	if err != nil {
		return nil, err
	}
	if !c.host.Spec.Unschedulable {
		return nil, &UncordonedError{Host: d.Host}
	}

	if err := d.leaveToProvider(ctx, state, c.vmsMovedBy(host.ClusterAPI)); err != nil {
		return nil, err
	}
	// Every pass looks for VMs, even while pods are being evicted, because a VM may arrive late.
	external := c.vmsMovedBy(host.Evacuator)
	requestErr := d.requestAll(ctx, state, c, external)
	if IsPermanent(requestErr) {
		return nil, requestErr
	}
	if err := d.noteDepartures(ctx, state, external); err != nil {
		return nil, errors.Join(requestErr, err)
	}
	result := &Progress{VMs: d.describeVMs(state, external), EarlierDeadline: d.earlierDeadline(external), HostDown: host.Down(c.host), ServedUnknown: c.movers.ServedUnknown}
	if len(external) > 0 {
		return result, errors.Join(requestErr, d.migrateMeanwhile(ctx, state, *c))
	}

	if err := d.checkStillDrainable(state, c); err != nil {
		return result, err
	}
	if err := c.checkMarks(state); err != nil {
		return result, err
	}
	if slices.ContainsFunc(c.vmsMovedBy(host.KubeVirt), predicate.Marked) {
		c.migrations = d.Infra.ReadMigrations(ctx, metav1.NamespaceAll)
		result.MigrationsErr = c.migrations.Err
	}
	result.Pods, err = d.evictPods(ctx, state, c)
	state.Evicting, result.Drained = true, len(result.Pods) == 0
	return result, err
}

// migrateMeanwhile evicts only the pods of the VMs that KubeVirt migrates. Nothing shuts down
// by that, whereas any other pod may be one that the tenants' evacuations need.
func (d *Drainer) migrateMeanwhile(ctx context.Context, state *State, c contents) error {
	if !d.MigrateAtOnce || state.Evicting {
		return nil
	}
	c.pods = slices.DeleteFunc(slices.Clone(c.pods), func(pod corev1.Pod) bool { return c.mover(&pod) != host.KubeVirt || c.vmIn(&pod) == nil })
	if err := c.checkMarks(state); err != nil {
		return err
	}
	_, err := d.evictPods(ctx, state, &c)
	return err
}

// checkStillDrainable gives up on a refused pod only if the previous pass had a refusal
// too, because kubectl also refuses a pod whose DaemonSet it merely failed to read.
func (d *Drainer) checkStillDrainable(state *State, c *contents) error {
	refusedBefore := state.PodRefused
	state.PodRefused = len(c.refusals) > 0
	if state.PodRefused && !refusedBefore {
		return errors.Join(c.refusals...)
	}
	if err := c.checkDrainable(d.DeleteEmptyDirData); err != nil {
		return fmt.Errorf("the drain of host %s cannot go on: %w", d.Host, err)
	}
	return nil
}
