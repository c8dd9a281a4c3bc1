package observe_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

const (
	system = metav1.NamespaceSystem
	// self is the VM that is observed. It is in pool a.
	self = "a-0"
)

// vm says how a VM's objects differ from those of one that serves.
type vm struct {
	noNode, noMachine, notReady, claimed bool
	// unlabelled objects are found by no selector.
	unlabelled bool
}

type vms map[string]vm

// objects puts each VM into the pool that is named by its first letter. self has an Evacuation in any case.
func (all vms) objects() []client.Object {
	objects, controlledBy := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: system}}}, func(kind, name string) []metav1.OwnerReference {
		return []metav1.OwnerReference{{Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)}}
	}
	for _, pool := range []string{"a", "b"} {
		set := &machinecontroller.Set{ObjectMeta: metav1.ObjectMeta{
			Namespace: system, Name: pool + "-set", UID: types.UID(pool + "-set"), Labels: map[string]string{"pool": pool}, OwnerReferences: controlledBy("MachineDeployment", pool),
		}}
		set.Spec.Selector.MatchLabels = set.Labels
		objects = append(objects, set, &machinecontroller.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: pool, UID: types.UID(pool)}})
	}
	for name, state := range all {
		n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-" + name}}
		m := &machinecontroller.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: name, OwnerReferences: controlledBy("MachineSet", name[:1]+"-set")}}
		m.Status.NodeRef = &corev1.ObjectReference{Name: n.Name}
		if !state.unlabelled {
			n.Labels, m.Labels = map[string]string{corev1.LabelHostname: name}, map[string]string{"pool": name[:1]}
		}
		if !state.notReady {
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		if !state.noNode {
			objects = append(objects, n)
		}
		if !state.noMachine {
			objects = append(objects, m)
		}
		if state.claimed || name == self {
			objects = append(objects, &v1alpha1.Evacuation{
				ObjectMeta: metav1.ObjectMeta{Name: name + "-1"}, Spec: v1alpha1.EvacuationSpec{VMI: v1alpha1.Reference{Name: name}},
				Status: v1alpha1.EvacuationStatus{Claimed: state.claimed, Node: &v1alpha1.Reference{Name: n.Name}},
			})
		}
	}
	return objects
}

type indexer struct{ *fake.ClientBuilder }

func (i indexer) IndexField(_ context.Context, kind client.Object, field string, values client.IndexerFunc) error {
	i.WithIndex(kind, field, values)
	return nil
}

// observerOf returns an Observer whose caches have stopped at another state than the API server's.
func observerOf(t *testing.T, cached, live vms) (*observe.Observer, client.WithWatch) {
	t.Helper()
	observer := &observe.Observer{MachineNamespace: system, Machines: machinecontroller.Provider{Namespace: system}, MachinesCached: true, Recent: utilcache.NewExpiring()}
	builder := fake.NewClientBuilder().WithScheme(scheme).WithObjects(cached.objects()...)
	NewWithT(t).Expect(observer.IndexUser(t.Context(), indexer{builder})).To(Succeed())
	NewWithT(t).Expect(observer.IndexMachines(t.Context(), indexer{builder})).To(Succeed())
	cache, server := builder.Build(), fake.NewClientBuilder().WithScheme(scheme).WithObjects(live.objects()...).Build()
	observer.Cached = observe.Readers{User: cache, Machines: cache, Infra: &observe.Hypothetical{}}
	observer.Live = observe.Readers{User: server, Machines: server, Infra: &observe.Hypothetical{}}
	return observer, server
}

var scheme = observe.NewScheme()

// onList calls the function before each live list.
func onList(observer *observe.Observer, server client.WithWatch, before func(client.ObjectList)) {
	reader := interceptor.NewClient(server, interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
		before(list)
		return c.List(ctx, list, options...)
	}})
	observer.Live.User, observer.Live.Machines = reader, reader
}

// decided returns the view of self, after a decision that has looked at the cluster and then makes the given one.
func decided(t *testing.T, observer *observe.Observer, then decide.Func) *observe.View {
	t.Helper()
	view, err := observer.ForStep(t.Context(), self, time.Now(), nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	_, err = view.Decide(t.Context(), func(s *snapshot.Snapshot, now time.Time) decide.Decision {
		if s.Cluster == nil {
			return decide.Decision{Needs: snapshot.PartCluster}
		}
		return then(s, now)
	}, time.Now())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return view
}

func wait(*snapshot.Snapshot, time.Time) decide.Decision { return decide.Decision{} }

func poolOf(view *observe.View) *budget.Pool {
	return budget.NewPool(&view.Cluster.Inventory, budget.Member{Name: self, Node: view.Node, Machine: view.Machine, Record: view.Record}, view.Deployment, nil)
}

func serving(members []budget.Member) (names []string) {
	for _, m := range budget.Filter(members, budget.Member.Serves) {
		names = append(names, m.Name)
	}
	return names
}

func TestNoStateOfTheCachesMakesAMemberCountThatDoesNotServe(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		sometimes := func() bool { return random.IntN(5) == 0 }
		cached, live := vms{self: {}}, vms{self: {}}
		var want []string
		for i := 1; i < 8; i++ {
			name, unlabelled := fmt.Sprintf("%c-%d", "aab"[i%3], i), sometimes()
			cached[name], live[name] = vm{sometimes(), sometimes() && !unlabelled, sometimes(), sometimes(), unlabelled}, vm{sometimes(), sometimes(), sometimes(), sometimes(), unlabelled}
			if live[name] == (vm{unlabelled: unlabelled}) && name[0] == 'a' {
				want = append(want, name)
			}
		}
		observer, _ := observerOf(t, cached, live)
		for range 2 { // The second time, the reads begin ahead of need.
			NewWithT(t).Expect(serving(poolOf(decided(t, observer, wait)).Others)).To(Equal(want), "seed %d", seed)
		}
	}
}

// A replacement that is seen without the detach that caused it would pass for an ordinary member.
func TestThePoolsMachinesAreThoseOfOneMoment(t *testing.T) {
	g, later := NewWithT(t), vms{self: {}, "a-1": {}, "a-2": {noNode: true}}
	observer, server := observerOf(t, later, later)
	_, earlier := observerOf(t, later, vms{self: {}, "a-1": {}})
	observer.Live.Machines = interceptor.NewClient(server, interceptor.Funcs{List: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
		return earlier.List(ctx, list, options...)
	}})
	g.Expect(budget.Names(poolOf(decided(t, observer, wait)).Others)).To(ConsistOf("node-a-1"))
}

func TestACancelFindsANodeThatNeitherTheCacheNorItsMachineShowsYet(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	observer, server := observerOf(t, vms{self: {}}, vms{self: {}, "a-1": {noNode: true}})
	g.Expect(server.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a-1"}})).To(Succeed())
	joining := &machinecontroller.Machine{}
	g.Expect(server.Get(ctx, client.ObjectKey{Namespace: system, Name: "a-1"}, joining)).To(Succeed())
	joining.Status.NodeRef = nil
	g.Expect(server.Update(ctx, joining)).To(Succeed())

	view, err := observer.FromServers(ctx, self, time.Now())
	g.Expect(err).NotTo(HaveOccurred())
	view.Record.Status.Reach(v1alpha1.StepCancelStarted, time.Now())
	view.Machine = undo.Detach(view.Machine, machine.Label{Key: "hash"}, undo.Owner{VMI: self}, v1alpha1.NewInstant(time.Now()), undo.Newcomers{})
	g.Expect(view.Fill(ctx, snapshot.PartCluster)).To(Succeed())
	g.Expect(poolOf(view).Others).To(HaveExactElements(HaveField("Node", Not(BeNil()))))
}

func TestANodeOfAnotherPoolIsReadBeforeAStepCountsOnIt(t *testing.T) {
	sibling := map[workload.Ref]*workload.Workload{{}: {Pods: []workload.Pod{{Node: "node-b-1"}}}}
	shared := workload.Volume{OnNodeDisk: true, Nodes: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{self, "b-1"}}},
	}}}}
	for name, countOn := range map[string]func(*snapshot.Snapshot){
		"for a replica": func(s *snapshot.Snapshot) { s.Pods = &workload.OnNode{Workloads: sibling} },
		"for room":      func(s *snapshot.Snapshot) { s.Neighbours = map[string][]workload.Pod{"node-b-1": nil} },
		"for data":      func(s *snapshot.Snapshot) { s.Storage = &snapshot.Storage{Volumes: []workload.Volume{shared}} },
	} {
		t.Run(name, func(t *testing.T) {
			observer, _ := observerOf(t, vms{self: {}, "b-1": {}, "b-2": {}}, vms{self: {}, "b-1": {notReady: true}, "b-2": {notReady: true}})
			view := decided(t, observer, func(s *snapshot.Snapshot, _ time.Time) decide.Decision {
				countOn(s)
				return decide.Decision{Advances: true, Status: v1alpha1.EvacuationStatus{Claimed: true}}
			})
			NewWithT(t).Expect(serving(poolOf(view).Everyone)).To(Equal([]string{"b-2"}), "only the node that nothing counts on comes from the cache")
		})
	}
}

func TestWhileAClaimIsCheckedTheEvacuationsAreReadBeforeTheMembers(t *testing.T) {
	// The second case is that of another replica, whose claim for self the cache has yet to see.
	for name, cached := range map[string]vm{"the claim is known": {claimed: true}, "the claim is news": {}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				observer, server := observerOf(t, vms{self: cached, "a-1": {}}, vms{self: {claimed: true}, "a-1": {claimed: true}})
				if !cached.claimed {
					own := &v1alpha1.Evacuation{}
					g.Expect(server.Get(t.Context(), client.ObjectKey{Name: self + "-1"}, own)).To(Succeed())
					g.Expect(server.Update(t.Context(), own)).To(Succeed())
				}
				// The list of Evacuations is slow, and meanwhile the other evacuation takes its node down and ends.
				finished := make(chan struct{})
				finish := func() {
					defer close(finished)
					time.Sleep(time.Second)
					g.Expect(server.Delete(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-a-1"}})).To(Succeed())
					g.Expect(server.Delete(t.Context(), &v1alpha1.Evacuation{ObjectMeta: metav1.ObjectMeta{Name: "a-1-1"}})).To(Succeed())
				}
				var armed bool
				var begin sync.Once
				onList(observer, server, func(list client.ObjectList) {
					if _, records := list.(*v1alpha1.EvacuationList); records && armed {
						begin.Do(func() { go finish() })
						<-finished
					}
				})
				decided(t, observer, wait) // The next view sends these reads ahead of need.
				armed = true
				g.Expect(serving(poolOf(decided(t, observer, wait)).Others)).To(BeEmpty())
			})
		})
	}
}

func TestAnOpenEvacuationThatOthersCannotSeeHolds(t *testing.T) {
	g := NewWithT(t)
	observer, server := observerOf(t, vms{self: {}}, vms{self: {}})
	label := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, v1alpha1.ArchivedLabel))
	g.Expect(server.Patch(t.Context(), &v1alpha1.Evacuation{ObjectMeta: metav1.ObjectMeta{Name: self + "-1"}}, label)).To(Succeed())
	view, err := observer.FromServers(t.Context(), self, time.Now())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(view.Fill(t.Context(), snapshot.PartCluster)).To(MatchError(ContainSubstring("hides Evacuation a-0-1")))
}

func TestVolumesAreListedAgainOnlyBeforeAStepThatNeedsThem(t *testing.T) {
	for name, test := range map[string]struct {
		status v1alpha1.EvacuationStatus
		lists  int
	}{
		"a wait":     {v1alpha1.EvacuationStatus{}, 1},
		"a detach":   {v1alpha1.EvacuationStatus{SurgeClaimed: true}, 2},
		"a cordon":   {v1alpha1.EvacuationStatus{Claimed: true}, 2},
		"a deletion": {v1alpha1.EvacuationStatus{Steps: []v1alpha1.StepTime{{Name: v1alpha1.StepDeleted}}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			g, lists := NewWithT(t), 0
			observer, server := observerOf(t, vms{self: {}}, vms{self: {}})
			onList(observer, server, func(list client.ObjectList) {
				if _, volumes := list.(*corev1.PersistentVolumeList); volumes {
					lists++
				}
			})
			for range 2 {
				view, err := observer.FromServers(t.Context(), self, time.Now())
				g.Expect(err).NotTo(HaveOccurred())
				view.Record.Status = test.status
				g.Expect(view.Fill(t.Context(), snapshot.PartStorage)).To(Succeed())
			}
			g.Expect(lists).To(Equal(test.lists))
		})
	}
}

// pagingReader has Nodes a and b, and gives one on each page.
type pagingReader struct{ client.Reader }

func (pagingReader) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	page, token := list.(*corev1.NodeList), (&client.ListOptions{}).ApplyOptions(options).Continue
	page.Items = []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "b"}, Status: corev1.NodeStatus{Images: make([]corev1.ContainerImage, 50)}}}
	if token == "" {
		page.Items[0].Name, page.Continue = "a", "more"
	}
	return nil
}

func TestAPagedListIsWholeAndTrimmed(t *testing.T) {
	g, nodes := NewWithT(t), &corev1.NodeList{}
	g.Expect(observe.Paged(pagingReader{}).List(t.Context(), nodes)).To(Succeed())
	g.Expect(nodes.Items).To(HaveExactElements(HaveField("Name", "a"), HaveField("Name", "b")))
	g.Expect(slices.Concat(nodes.Items[0].Status.Images, nodes.Items[1].Status.Images)).To(BeEmpty())
}
