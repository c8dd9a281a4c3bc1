package hostdrain

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// vmiStore is a client for a few VMIs. It has no migrations, ignores selectors, and patches only annotations.
type vmiStore struct {
	client.Client
	items []*vmi.VMI
}

func (s *vmiStore) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	into, ofVMIs := list.(*vmi.List)
	if !ofVMIs {
		return nil
	}
	for _, v := range s.items {
		into.Items = append(into.Items, *v.DeepCopy())
	}
	return nil
}

func (s *vmiStore) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	i := slices.IndexFunc(s.items, func(v *vmi.VMI) bool { return v.Name == key.Name })
	if i < 0 {
		return apierrors.NewNotFound(kubevirtv1.Resource("virtualmachineinstances"), key.Name)
	}
	*object.(*vmi.VMI) = *s.items[i].DeepCopy()
	return nil
}

func (s *vmiStore) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	data, err := patch.Data(object)
	var body struct {
		Metadata struct{ Annotations map[string]*string }
	}
	if err := errors.Join(err, json.Unmarshal(data, &body)); err != nil {
		return err
	}
	stored := s.items[slices.IndexFunc(s.items, func(v *vmi.VMI) bool { return v.Name == object.GetName() })]
	for key, value := range body.Metadata.Annotations {
		delete(stored.Annotations, key)
		if value != nil {
			metav1.SetMetaDataAnnotation(&stored.ObjectMeta, key, *value)
		}
	}
	return s.Get(ctx, client.ObjectKeyFromObject(object), object)
}

// fixture is the host "here", with the External VMs db and web and the pod tool.
type fixture struct {
	*WithT
	ctx     context.Context
	drainer *Drainer
	clock   *clocktesting.FakeClock
	vmis    *vmiStore
	db, web *vmi.VMI
	pods    *fake.Clientset
	// evictions counts the attempts. Each one is refused.
	evictions   int
	storedState []byte
}

func barePod(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}, Spec: corev1.PodSpec{NodeName: "here"}}
}

func beginDrain(t *testing.T) *fixture {
	external := func(name string) *vmi.VMI {
		return &vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}, Host: "here", EvictionStrategy: "External"}
	}
	f := &fixture{
		WithT: NewWithT(t), ctx: t.Context(), db: external("db"), web: external("web"), storedState: []byte("{}"),
		clock: clocktesting.NewFakeClock(time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)),
		pods:  fake.NewClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "here"}}, barePod("tool")),
	}
	f.pods.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if _, evicts := action.(clienttesting.CreateAction).GetObject().(*policyv1.Eviction); !evicts {
			return false, nil, nil
		}
		f.evictions++
		return true, nil, apierrors.NewTooManyRequests("the budget allows none", 0)
	})
	f.vmis = &vmiStore{items: []*vmi.VMI{f.db, f.web}}
	f.drainer = &Drainer{Options: Options{Host: "here", Owner: "night", Force: true}, Infra: host.Clients{Clientset: f.pods, VMIs: f.vmis}, Clock: f.clock}
	f.Expect(f.drainer.Begin(f.ctx)).To(Succeed())
	return f
}

func (f *fixture) addLauncher(vmiName string) {
	launcher := barePod("launcher-" + vmiName)
	launcher.Labels, launcher.Annotations = map[string]string{kubevirtv1.AppLabel: "virt-launcher"}, map[string]string{kubevirtv1.DomainAnnotation: vmiName}
	f.Expect(f.pods.Tracker().Add(launcher)).To(Succeed())
}

// pass keeps nothing but JSON from one pass to the next, as a reconciler would.
func (f *fixture) pass() (*Progress, error) {
	var state State
	f.Expect(json.Unmarshal(f.storedState, &state)).To(Succeed())
	result, passErr := f.drainer.Pass(f.ctx, &state)
	var err error
	f.storedState, err = json.Marshal(state)
	f.Expect(err).NotTo(HaveOccurred())
	return result, passErr
}

func TestADrainMovesTheVMsAndThenEvictsThePods(t *testing.T) {
	f := beginDrain(t)
	f.Expect(f.pass()).To(HaveField("VMs", And(HaveLen(2), HaveEach(HaveField("Requested", true)))))
	f.Expect(predicate.Request(f.web)).To(HaveField("Owner", "night"))
	f.Expect(f.evictions).To(BeZero())

	f.vmis.items, f.web.Host = []*vmi.VMI{f.web}, "there"
	f.Expect(f.pass()).To(And(
		HaveField("VMs", HaveExactElements(HaveField("Phase", PhaseLeft), HaveField("Outcome", v1alpha1.OutcomeMigrated))),
		HaveField("Pods", ConsistOf(Pod{Namespace: "shop", Name: "tool", Message: "the budget allows none", Blocked: true})),
	))
	f.Expect(f.web.Annotations).To(BeEmpty(), "the void request is removed")

	f.Expect(f.pass()).To(HaveField("Pods", ConsistOf(HaveField("Message", "the budget allows none"))))
	f.Expect(f.evictions).To(Equal(1), "a refused eviction is not repeated at once")
	f.clock.Step(evictAgainAfter)
	f.Expect(f.pass()).To(HaveField("Drained", false))
	f.Expect(f.evictions).To(Equal(2))

	pods := f.pods.CoreV1().Pods("shop")
	f.Expect(pods.Delete(f.ctx, "tool", metav1.DeleteOptions{})).To(Succeed())
	f.Expect(pods.Create(f.ctx, barePod("ignores-the-cordon"), metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	f.Expect(f.pass()).To(And(HaveField("Drained", true), HaveField("VMs", HaveLen(2))))
}

func TestOnlyAMigrationBeginsBeforeTheExternalVMsHaveLeft(t *testing.T) {
	f := beginDrain(t)
	f.db.EvictionStrategy, f.db.Migratable = "LiveMigrate", true
	f.addLauncher("db")
	f.addLauncher("web")
	f.Expect(f.pass()).To(HaveField("Drained", false))
	f.Expect(f.evictions).To(BeZero())

	f.drainer.MigrateAtOnce = true
	f.Expect(f.pass()).To(HaveField("Drained", false))
	f.Expect(f.evictions).To(Equal(1))

	f.vmis.items = []*vmi.VMI{f.db}
	f.Expect(f.pass()).To(HaveField("Pods", ContainElement(HaveField("Name", "tool"))))
	f.Expect(f.evictions).To(Equal(2), "the other pod follows")
}

func TestWhatStopsADrain(t *testing.T) {
	cancel := func(f *fixture) { f.web.Annotations = nil }
	request := func(f *fixture, owner string) {
		f.Expect(annotation.AddRequest(f.ctx, f.vmis, f.web.DeepCopy(), owner, nil, f.clock.Now())).To(Succeed())
	}
	withdrawn := &WithdrawnError{Host: "here", VM: types.NamespacedName{Namespace: "shop", Name: "web"}}
	for name, c := range map[string]struct {
		change func(*fixture)
		want   error
	}{
		"an uncordon":                            {func(f *fixture) { f.Expect(host.Cordon(f.ctx, f.pods, "here", false)).To(Succeed()) }, &UncordonedError{Host: "here"}},
		"a cancel":                               {cancel, withdrawn},
		"a cancel, and then another's request":   {func(f *fixture) { cancel(f); request(f, "other") }, withdrawn},
		"not another's request":                  {func(f *fixture) { request(f, "other") }, nil},
		"not a rewrite by a v0.1 plugin":         {func(f *fixture) { cancel(f); request(f, "") }, nil},
		"not a request that someone has garbled": {func(f *fixture) { f.web.Annotations[v1alpha1.RequestAnnotation] = "{" }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := beginDrain(t)
			f.Expect(f.pass()).To(HaveField("Drained", false))
			c.change(f)
			_, err := f.pass()
			if c.want != nil {
				f.Expect(err).To(And(Equal(c.want), Satisfy(IsPermanent)))
				return
			}
			f.Expect(err).NotTo(HaveOccurred())
			f.Expect(annotation.RequestOf(f.web, "night")).NotTo(BeNil())
		})
	}
}

func TestAVMIsForcedOnlyIfItStillRanAtItsDeadline(t *testing.T) {
	f := beginDrain(t)
	f.drainer.Deadline = new(metav1.NewTime(f.clock.Now().Add(time.Minute)))
	f.db.DeletionTimestamp = new(metav1.NewTime(f.clock.Now()))
	f.Expect(f.pass()).To(HaveField("Drained", false))

	f.clock.Step(time.Minute)
	f.vmis.items = nil
	f.Expect(f.pass()).To(HaveField("VMs", HaveExactElements(HaveField("Outcome", BeEmpty()), HaveField("Outcome", v1alpha1.OutcomeForced))))
}

func TestADrainTellsOfADeadlineThatOverridesItsOwn(t *testing.T) {
	f := beginDrain(t)
	in := func(d time.Duration) *metav1.Time { return new(metav1.NewTime(f.clock.Now().Add(d))) }
	f.drainer.Deadline = in(2 * time.Hour)
	f.Expect(f.pass()).To(HaveField("EarlierDeadline", BeNil()))
	for _, later := range []*metav1.Time{in(3 * time.Hour), nil} {
		f.drainer.Deadline = later
		f.Expect(f.pass()).To(HaveField("EarlierDeadline.Time", BeTemporally("==", in(2*time.Hour).Time)))
	}
	f.drainer.Deadline = in(time.Hour)
	f.Expect(f.pass()).To(HaveField("EarlierDeadline", BeNil()))
}
