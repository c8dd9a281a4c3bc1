// Package watcher checks Evacuator's invariants from outside. It records every
// state of both clusters and every request of the operator, and checks each
// step against what was true when it was taken.
//
// It imports nothing of the operator, so that a mistake there is not repeated in the check.
package watcher

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/faults/proxy"
)

// Watcher follows the objects that one operator may touch. Its methods are safe for concurrent use.
type Watcher struct {
	ctx   context.Context
	user  history[User]
	infra history[Infra]
	// first is the user cluster as it was at the start, and firstRevision its revision then.
	first         User
	firstRevision int64

	mu    sync.Mutex
	calls []call
}

// Start follows the objects with the selector's labels until the context ends.
func Start(ctx context.Context, user, infra dynamic.Interface, selector string) (*Watcher, error) {
	w := &Watcher{ctx: ctx, user: history[User]{selector: selector}, infra: history[Infra]{selector: selector}}
	core, apps, machines, virt := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, machinev1.SchemeGroupVersion, kubevirtv1.GroupVersion
	ours := schema.GroupVersion{Group: Group, Version: "v1alpha1"}

	add(&w.user, user.Resource(core.WithResource("nodes")), func(u *User) *map[string]*corev1.Node { return &u.Nodes })
	add(&w.user, user.Resource(core.WithResource("pods")), func(u *User) *map[string]*corev1.Pod { return &u.Pods })
	add(&w.user, user.Resource(machines.WithResource("machines")), func(u *User) *map[string]*machinev1.Machine { return &u.Machines })
	add(&w.user, user.Resource(machines.WithResource("machinedeployments")), func(u *User) *map[string]*machinev1.MachineDeployment { return &u.Deployments })
	add(&w.user, user.Resource(ours.WithResource("evacuations")), func(u *User) *map[string]*Evacuation { return &u.Evacuations })
	add(&w.user, user.Resource(ours.WithResource("evacuationpolicies")), func(u *User) *map[string]*Policy { return &u.Policies })
	add(&w.user, user.Resource(apps.WithResource("deployments")), func(u *User) *map[string]*Workload { return &u.AppDeployments })
	add(&w.user, user.Resource(apps.WithResource("statefulsets")), func(u *User) *map[string]*Workload { return &u.StatefulSets })
	add(&w.user, user.Resource(policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")),
		func(u *User) *map[string]*policyv1.PodDisruptionBudget { return &u.DisruptionBudgets })
	add(&w.user, user.Resource(core.WithResource("persistentvolumes")), func(u *User) *map[string]*corev1.PersistentVolume { return &u.Volumes })
	add(&w.infra, infra.Resource(virt.WithResource("virtualmachineinstances")), func(i *Infra) *map[string]*kubevirtv1.VirtualMachineInstance { return &i.VMIs })
	add(&w.infra, infra.Resource(virt.WithResource("virtualmachineinstancemigrations")),
		func(i *Infra) *map[string]*kubevirtv1.VirtualMachineInstanceMigration { return &i.Migrations })
	w.user.follow(ctx)
	w.infra.follow(ctx)

	err := w.CatchUp(ctx)
	moments := w.user.replay()
	w.first, w.firstRevision = moments.last(), moments[len(moments)-1].revision
	return w, err
}

// CatchUp returns once every change made before the call has been seen.
func (w *Watcher) CatchUp(ctx context.Context) error {
	return errors.Join(w.user.catchUp(ctx), w.infra.catchUp(ctx))
}

// Now returns the latest states that have been seen.
func (w *Watcher) Now() (User, Infra) { return w.user.now(), w.infra.now() }

// Observe is a proxy.Interceptor that must be the first to get each of the operator's requests.
func (w *Watcher) Observe(r *proxy.Request, forward func() proxy.Reply) proxy.Reply {
	c := call{Request: *r, at: time.Now(), step: StepOf(r)}
	if c.step != "" {
		var userErr, infraErr error
		c.userRevision, userErr = w.user.revision(w.ctx)
		c.infraRevision, infraErr = w.infra.revision(w.ctx)
		if userErr != nil || infraErr != nil {
			return proxy.Lost() // The run is over.
		}
	}
	reply := forward()
	c.Upstream, c.told = r.Upstream, reply.Status
	if r.Reads() {
		c.Upstream.Body = nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, c)
	return reply
}

func (w *Watcher) callsInOrder() []call {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(w.calls), func(a, b call) int { return a.at.Compare(b.at) })
}

// LastWrite returns when the operator last tried to write anything, Events included.
func (w *Watcher) LastWrite() (last time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range w.calls {
		if c := &w.calls[i]; c.Writes() && c.at.After(last) {
			last = c.at
		}
	}
	return last
}

// Journal returns a line for each of the operator's writes.
func (w *Watcher) Journal() []string {
	var lines []string
	for _, c := range w.callsInOrder() {
		if c.Writes() {
			lines = append(lines, c.describe())
		}
	}
	return lines
}

// EverMarked reports whether a VMI of that name has been seen with a mark.
func (w *Watcher) EverMarked(vmi string) bool {
	return w.infra.replay().ever(func(i Infra) bool { return Marked(i.VMIs[vmi]) })
}

// Stepped reports whether an API server has accepted a step that removes or migrates a VMI.
func (w *Watcher) Stepped() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.calls, func(c call) bool { return (c.step.Removes() || c.step == Migrate) && c.Upstream.OK() })
}
