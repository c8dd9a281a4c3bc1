package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	clusterv1alpha1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
)

const minVMIBytes = 4096

// site is two bare API servers. No simulator runs, so that the two cores go to what is measured.
type site struct {
	b                       testing.TB
	userServer, infraServer *controlplane.Cluster
	user, infra             client.WithWatch
	set                     *clusterv1alpha1.MachineSet
	// These count the objects made so far. Members are the VMs that also have a Machine and a Node.
	vmis, members, pods int
}

func newSite(b testing.TB) *site {
	b.Helper()
	s := newUserSite(b)
	s.infraServer, s.infra = s.start(controlplane.Options{Name: "infra", CRDs: crds.KubeVirt()})
	s.must(s.infra.Create(b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: vmiNamespace}}))
	return s
}

// newUserSite has no infra cluster.
func newUserSite(b testing.TB) *site {
	b.Helper()
	log.SetLogger(logr.Discard()) // The API server warns of upstream's finalizer names.
	s, ctx := &site{b: b}, b.Context()
	s.userServer, s.user = s.start(controlplane.Options{Name: "user", CRDs: crds.Machines()})
	s.must(harness.Kubeconfig(s.userServer.Kubeconfig).Install(ctx))

	deployment := &clusterv1alpha1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "workers"}}
	s.must(s.user.Create(ctx, deployment))
	s.set = &clusterv1alpha1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "workers-5d8f7c6b9"}}
	s.set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(deployment, clusterv1alpha1.SchemeGroupVersion.WithKind("MachineDeployment"))}
	s.must(s.user.Create(ctx, s.set))
	return s
}

func (s *site) start(options controlplane.Options) (*controlplane.Cluster, client.WithWatch) {
	s.b.Helper()
	scheme := runtime.NewScheme()
	s.must(errors.Join(clientgoscheme.AddToScheme(scheme), kubevirtv1.AddToScheme(scheme), clusterv1alpha1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	server, err := controlplane.Start(s.b.Context(), options)
	s.must(err)
	s.b.Cleanup(server.Stop)
	c, err := client.NewWithWatch(server.Config, client.Options{Scheme: scheme})
	s.must(err)
	return server, c
}

func (s *site) must(err error) {
	s.b.Helper()
	if err != nil {
		s.b.Fatal(err)
	}
}

// each calls do for from ≤ i < to, with up to parallel calls at a time.
func (s *site) each(from, to, parallel int, do func(context.Context, int) error) {
	s.b.Helper()
	group, ctx := errgroup.WithContext(s.b.Context())
	group.SetLimit(parallel)
	for i := from; i < to; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	s.must(group.Wait())
}

func (s *site) grow(vmis, members, pods int) {
	s.b.Helper()
	s.each(s.vmis, vmis, 8, func(ctx context.Context, i int) error {
		vmi := realisticVMI(i)
		if err := s.infra.Create(ctx, vmi); err != nil || i > 0 {
			return err
		}
		stored, err := json.Marshal(vmi)
		if len(stored) < minVMIBytes || len(vmi.ManagedFields) == 0 {
			return fmt.Errorf("a VMI of %d bytes is not of real size", len(stored))
		}
		fmt.Printf("A VMI has %d bytes.\n", len(stored))
		return err
	})
	s.each(s.members, members, 8, func(ctx context.Context, i int) error {
		return errors.Join(s.user.Create(ctx, realisticMachine(i, s.set)), s.user.Create(ctx, realisticNode(i)))
	})
	s.each(s.pods, pods, 8, func(ctx context.Context, i int) error { return s.user.Create(ctx, podOn(i, i%members)) })
	s.vmis, s.members, s.pods = vmis, members, pods
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func (s *site) patchVMI(ctx context.Context, i int, patch client.Patch) error {
	return s.patchVMINamed(ctx, vmiNamespace, vmName(i), patch)
}

func (s *site) patchVMINamed(ctx context.Context, namespace, name string, patch client.Patch) error {
	// Metadata alone, so that the benchmark spends little on the reply.
	vmi := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	vmi.SetGroupVersionKind(kubevirtv1.VirtualMachineInstanceGroupVersionKind)
	return s.infra.Patch(ctx, vmi, patch)
}

func (s *site) mark(ctx context.Context, i int) error {
	return s.patchVMI(ctx, i, mergePatch(`{"status":{"evacuationNodeName":%q}}`, hostName(i)))
}

// restore removes a run's marks and Evacuations, and recreates the Machines that it deleted.
func (s *site) restore(marked int) {
	s.b.Helper()
	s.must(s.user.DeleteAllOf(s.b.Context(), &v1alpha1.Evacuation{}))
	s.each(0, marked, 8, func(ctx context.Context, i int) error {
		return errors.Join(
			s.patchVMI(ctx, i, mergePatch(`{"metadata":{"annotations":{%q:null}},"status":{"evacuationNodeName":null}}`, v1alpha1.StatusAnnotation)),
			s.user.Patch(ctx, realisticMachine(i, s.set), mergePatch(`{"metadata":{"finalizers":null}}`)),
			s.user.Create(ctx, realisticMachine(i, s.set)),
		)
	})
}

// deletions tells when each Machine's deletion was seen.
type deletions struct {
	site *site
	seen sync.Map // name to chan time.Time
	stop func()
}

func (s *site) watchDeletions() *deletions {
	s.b.Helper()
	var now clusterv1alpha1.MachineList
	s.must(s.user.List(s.b.Context(), &now, client.Limit(1)))
	watch, err := s.user.Watch(s.b.Context(), &clusterv1alpha1.MachineList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: now.ResourceVersion}})
	s.must(err)
	d := &deletions{site: s, stop: watch.Stop}
	go func() {
		for event := range watch.ResultChan() {
			if machine, isMachine := event.Object.(*clusterv1alpha1.Machine); isMachine && machine.DeletionTimestamp != nil {
				select {
				case d.of(machine.Name) <- time.Now():
				default:
				}
			}
		}
	}()
	return d
}

func (d *deletions) of(name string) chan time.Time {
	channel, _ := d.seen.LoadOrStore(name, make(chan time.Time, 1))
	return channel.(chan time.Time)
}

// last returns the time of the last deletion among the VMs from ≤ i < to.
func (d *deletions) last(from, to int) (last time.Time) {
	d.site.b.Helper()
	for i := from; i < to; i++ {
		select {
		case at := <-d.of(vmName(i)):
			if at.After(last) {
				last = at
			}
		case <-time.After(2 * time.Minute):
			d.site.b.Fatalf("Machine %s was not deleted", vmName(i))
		}
	}
	return last
}
