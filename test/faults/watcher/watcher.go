// Package watcher checks Evacuator's invariants from outside. It records every
// state of the clusters and every request of the operator, and checks each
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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	kubevirtv1 "kubevirt.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/lab/clusterapi"
)

// The names of the clusters.
const (
	UserCluster       = "user"
	InfraCluster      = "infra"
	ManagementCluster = "management"
)

// Clusters are the admin's connections to the clusters.
type Clusters struct {
	User, Infra dynamic.Interface
	// Management is nil without Cluster API. With it, Cluster names the tenant's Cluster.
	Management dynamic.Interface
	Cluster    types.NamespacedName
}

// Watcher follows the objects that one operator may touch. Its methods are safe for concurrent use.
type Watcher struct {
	ctx context.Context
	// With Cluster API, the MachineAPI of a User comes from management. Without it, that history is empty.
	user, management history[User]
	infra            history[Infra]
	// first is the user cluster as it was at the start, and firstRevision its revision then.
	first         User
	firstRevision int64

	// cutting lets one cut be taken at a time, so that they are in order.
	cutting sync.Mutex

	mu    sync.Mutex
	calls []call
	cuts  []cut
}

// Start follows the objects with the selector's labels until the context ends.
func Start(ctx context.Context, clusters Clusters, selector string) (_ *Watcher, err error) {
	w := &Watcher{ctx: ctx, user: history[User]{selector: selector}, management: history[User]{selector: selector}, infra: history[Infra]{selector: selector}}
	w.addKinds(clusters.User, clusters.Infra)
	if clusters.Management == nil {
		addMachineAPI(&w.user, clusters.User, machinev1.SchemeGroupVersion)
	} else {
		addMachineAPI(&w.management, clusters.Management, clusterv1.GroupVersion)
		add(&w.management, clusters.Management.Resource(clusterapi.KubevirtMachineKind.GroupVersion().WithResource("kubevirtmachines")),
			func(u *User) *map[string]*Machine { return &u.KubevirtMachines })
		addNamed(&w.management, clusters.Management.Resource(clusterv1.GroupVersion.WithResource("clusters")).Namespace(clusters.Cluster.Namespace),
			clusters.Cluster.Name, func(u *User) *map[string]*MachineOwner { return &u.Clusters })
	}
	w.user.follow(ctx)
	w.management.follow(ctx)
	w.infra.follow(ctx)

	if w.firstRevision, err = w.userRevision(); err == nil {
		err = w.CatchUp(ctx)
	}
	w.first = w.users().until(w.firstRevision).last()
	return w, err
}

func addMachineAPI(h *history[User], cluster dynamic.Interface, api schema.GroupVersion) {
	add(h, cluster.Resource(api.WithResource("machines")), func(u *User) *map[string]*Machine { return &u.Machines })
	add(h, cluster.Resource(api.WithResource("machinesets")), func(u *User) *map[string]*MachineOwner { return &u.Sets })
	add(h, cluster.Resource(api.WithResource("machinedeployments")), func(u *User) *map[string]*MachineOwner { return &u.Deployments })
}

func (w *Watcher) addKinds(user, infra dynamic.Interface) {
	core, apps, virt := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, kubevirtv1.GroupVersion
	ours := schema.GroupVersion{Group: Group, Version: "v1alpha1"}

	add(&w.user, user.Resource(core.WithResource("nodes")), func(u *User) *map[string]*corev1.Node { return &u.Nodes })
	add(&w.user, user.Resource(core.WithResource("pods")), func(u *User) *map[string]*corev1.Pod { return &u.Pods })
	addNamed(&w.user, user.Resource(core.WithResource("namespaces")), metav1.NamespaceSystem, func(u *User) *map[string]*corev1.Namespace { return &u.Namespaces })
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
}

// userRevision returns the place of the present in the timeline that users returns.
func (w *Watcher) userRevision() (int64, error) {
	w.cutting.Lock()
	defer w.cutting.Unlock()
	user, userErr := w.user.revision(w.ctx)
	management, managementErr := w.management.revision(w.ctx)
	if err := errors.Join(userErr, managementErr); err != nil {
		return 0, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cuts = append(w.cuts, cut{user, management})
	return cut{user, management}.revision(), nil
}

// users returns every state of the user cluster together with its Machines.
func (w *Watcher) users() timeline[User] {
	w.mu.Lock()
	defer w.mu.Unlock()
	return replay(interleave(w.user.inOrder(), w.management.inOrder(), w.cuts))
}

// NoteRestore says that a cluster's resource versions may have gone back. Call it before its API server is up again.
func (w *Watcher) NoteRestore(cluster string) {
	map[string]func(){UserCluster: w.user.noteRestore, ManagementCluster: w.management.noteRestore, InfraCluster: w.infra.noteRestore}[cluster]()
}

// CatchUp returns once every change made before the call has been seen.
func (w *Watcher) CatchUp(ctx context.Context) error {
	return errors.Join(w.user.catchUp(ctx), w.management.catchUp(ctx), w.infra.catchUp(ctx))
}

// Now returns the latest states that have been seen.
func (w *Watcher) Now() (User, Infra) {
	user := w.user.now()
	if len(w.management.sources) > 0 {
		user.MachineAPI = w.management.now().MachineAPI
	}
	return user, w.infra.now()
}

// Observe is a proxy.Interceptor that must be the first to get each of the operator's requests.
func (w *Watcher) Observe(r *proxy.Request, forward func() proxy.Reply) proxy.Reply {
	c := call{Request: *r, at: time.Now(), step: StepOf(r)}
	if c.step != "" {
		var userErr, infraErr error
		c.userRevision, userErr = w.userRevision()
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

// EverAsked reports whether a VMI of that name has been seen with a mark or a request.
func (w *Watcher) EverAsked(vmi string) bool {
	return w.infra.replay().ever(func(i Infra) bool { return Asked(i.VMIs[vmi]) })
}

// Stepped reports whether an API server has accepted a step that removes or migrates a VMI.
func (w *Watcher) Stepped() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.calls, func(c call) bool { return (c.step.Removes() || c.step == Migrate) && c.Upstream.OK() })
}
