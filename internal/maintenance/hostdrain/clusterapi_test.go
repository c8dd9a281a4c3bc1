package hostdrain

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// beginServedDrain leaves only the VM web and its launcher on the host. The VM is of a Cluster API cluster that Evacuator serves.
func beginServedDrain(t *testing.T) *fixture {
	f := beginDrain(t)
	f.web.ClusterAPI, f.web.ClusterName, f.web.ManagementNamespace = true, "acme", "managed"
	f.vmis.items = []*vmi.VMI{f.web}
	f.Expect(f.pods.CoreV1().Pods("shop").Delete(f.ctx, "tool", metav1.DeleteOptions{})).To(Succeed())
	f.addLauncher("web")

	f.Expect(f.pods.Tracker().Add(&coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: served.LeaseName("acme"), Labels: map[string]string{served.Label: "true"}},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("managed/acme")},
	})).To(Succeed())
	return f
}

func (f *fixture) deleteLease() {
	f.Expect(f.pods.CoordinationV1().Leases("shop").Delete(f.ctx, served.LeaseName("acme"), metav1.DeleteOptions{})).To(Succeed())
}

func (f *fixture) failLeaseReads(verb string, err error) {
	f.pods.PrependReactor(verb, "leases", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, err })
}

func (f *fixture) report(reason v1alpha1.Reason) {
	now := metav1.NewTime(f.clock.Now())
	status, err := json.Marshal(v1alpha1.Answer{Version: 1, VMIUID: f.web.UID, Phase: v1alpha1.PhaseWaiting, Reason: reason, StartedAt: now, Heartbeat: now})
	f.Expect(err).NotTo(HaveOccurred())
	f.web.Annotations[v1alpha1.StatusAnnotation] = string(status)
}

func waitingFor(reason v1alpha1.Reason) OmegaMatcher {
	return HaveField("VMs", ConsistOf(HaveField("Reason", reason)))
}

func TestAServedVMIsNotEvictedEvenPastItsDeadline(t *testing.T) {
	f := beginServedDrain(t)
	f.drainer.Deadline, f.drainer.MigrateAtOnce = new(metav1.NewTime(f.clock.Now().Add(time.Minute))), true
	f.Expect(f.pass()).To(HaveField("VMs", ConsistOf(HaveField("Requested", true))))
	f.clock.Step(time.Hour)
	f.Expect(f.pass()).To(And(waitingFor(progress.ReasonNoAnswer), HaveField("VMs", ConsistOf(HaveField("Message", ContainSubstring("kubectl delete lease -n shop evacuator-acme"))))))
	f.Expect(f.evictions).To(BeZero())
}

func TestAnothersMarkOnAServedVMIsNotRenewed(t *testing.T) {
	f := beginServedDrain(t)
	f.drainer.Deadline = new(metav1.NewTime(f.clock.Now().Add(time.Minute)))
	f.Expect(f.pass()).Error().NotTo(HaveOccurred())
	f.web.Mark = "here"
	f.Expect(f.pass()).To(waitingFor(v1alpha1.ReasonManagedByClusterAPI))
	f.web.Mark = ""
	f.Expect(f.pass()).To(And(waitingFor(""), HaveField("VMs", ConsistOf(HaveField("Requested", true)))), "the request takes over again")
	f.Expect(f.evictions).To(BeZero())

	f.web.Mark = "here"
	f.clock.Step(time.Hour)
	f.Expect(f.pass()).Error().NotTo(HaveOccurred())
	f.vmis.items = nil
	f.Expect(f.pass()).To(HaveField("VMs", ConsistOf(And(HaveField("Phase", PhaseLeft), HaveField("Outcome", BeEmpty())))), "no deadline has forced it")
}

func TestAVMGoesToItsProviderOnlyOnceNoManagerWorksOnIt(t *testing.T) {
	for name, end := range map[string]func(*fixture){
		"the manager has wound down": func(f *fixture) { delete(f.web.Annotations, v1alpha1.StatusAnnotation) },
		"the manager has died":       func(f *fixture) { f.clock.Step(time.Hour) },
		"the hub cannot reach it":    func(f *fixture) { f.report(v1alpha1.ReasonUserClusterUnreachable) },
		"the hub has no access":      func(f *fixture) { f.report(v1alpha1.ReasonRightsMissing) },
	} {
		t.Run(name, func(t *testing.T) {
			f := beginServedDrain(t)
			f.Expect(f.pass()).Error().NotTo(HaveOccurred())
			f.report(v1alpha1.ReasonPaused)
			f.deleteLease()
			f.Expect(f.pass()).To(waitingFor(v1alpha1.ReasonPaused))
			f.Expect(f.evictions).To(BeZero())

			end(f)
			f.Expect(f.pass()).To(And(HaveField("VMs", BeEmpty()), HaveField("Pods", HaveLen(1)), HaveField("Drained", false)))
			f.Expect(predicate.Request(f.web)).To(BeNil())
			f.Expect(f.evictions).To(Equal(1))
		})
	}
}

func TestAMarkedVMThatItsProviderDoesNotMoveNeedsAPersonInTheEnd(t *testing.T) {
	overdue := HaveField("Message", ContainSubstring("has not moved"))
	for name, test := range map[string]struct {
		served         bool
		atFirst, later OmegaMatcher
	}{
		"served":     {true, HaveField("VMs", ConsistOf(HaveField("NeedsPerson", false))), HaveField("VMs", ConsistOf(And(HaveField("NeedsPerson", true), overdue)))},
		"not served": {false, HaveField("Pods", ConsistOf(HaveField("Leaving", true))), HaveField("Pods", ConsistOf(And(HaveField("Blocked", true), HaveField("Leaving", false), overdue)))},
	} {
		t.Run(name, func(t *testing.T) {
			f := beginServedDrain(t)
			if !test.served {
				f.deleteLease()
			}
			f.Expect(f.pass()).Error().NotTo(HaveOccurred())
			f.clock.Step(time.Hour)
			f.web.Mark = "here"
			f.Expect(f.pass()).To(test.atFirst)
			f.clock.Step(providerTimeout)
			f.Expect(f.pass()).To(test.later)
		})
	}
}

func TestOnlyAMissingRightLetsADrainGoOnWithoutTheLeases(t *testing.T) {
	f := beginServedDrain(t)
	f.failLeaseReads("list", errors.New("connection refused"))
	f.Expect(f.pass()).Error().To(And(HaveOccurred(), Not(Satisfy(IsPermanent))))
	f.Expect(f.evictions).To(BeZero())

	forbidden := apierrors.NewForbidden(coordinationv1.Resource("leases"), "", errors.New("no role"))
	f.failLeaseReads("list", forbidden)
	f.Expect(f.pass()).To(And(HaveField("ServedUnknown", false), HaveField("VMs", HaveLen(1))), "the right to get the one Lease will do")

	f.failLeaseReads("get", forbidden)
	f.Expect(f.pass()).To(And(HaveField("ServedUnknown", true), HaveField("VMs", BeEmpty())))
	f.Expect(f.evictions).To(Equal(1))
}

func TestAHostWithoutClusterAPIsVMsNeedsNoLeases(t *testing.T) {
	f := beginDrain(t)
	f.failLeaseReads("list", errors.New("connection refused"))
	f.Expect(f.pass()).To(HaveField("ServedUnknown", false))
}
