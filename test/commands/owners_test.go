package commands_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
	"github.com/evacuator/evacuator/test/fixture"
)

const drainOwner = "kubectl-evacuator"

func (s *stepper) readVMI(target message.Target) (client.Client, *vmi.VMI) {
	vmis, err := vmi.NewClient(s.config)
	s.must(err)
	v := &vmi.VMI{}
	s.must(vmis.Get(s.t.Context(), client.ObjectKey{Namespace: target.Namespace, Name: target.Name}, v))
	return vmis, v
}

// requestAsAdmin writes the request that kubectl evacuator drain does.
func (s *stepper) requestAsAdmin(target message.Target) {
	s.Eventually(func() error {
		vmis, v := s.readVMI(target)
		return annotation.AddRequest(s.t.Context(), vmis, v, drainOwner, nil, s.clock.Now())
	}).Should(Succeed())
}

// requestWithoutOwner overwrites the annotation as v0.1 does.
func (s *stepper) requestWithoutOwner(target message.Target, moreFields string) {
	live := s.liveVMI(target)
	text := fmt.Sprintf(`{"vmiUID":%q,"host":%q,"at":%q%s}`, live.UID, live.Status.NodeName, phrase.Time(s.clock.Now()), moreFields)
	s.must(fixture.Annotate(s.t.Context(), infra, live, v1alpha1.RequestAnnotation, text))
}

func (s *stepper) requestsOn(target message.Target) ([]v1alpha1.Request, error) {
	_, v := s.readVMI(target)
	return predicate.Requests(v)
}

func (s *stepper) awaitRequest(evacuate *v1alpha1.Command) {
	s.Eventually(s.reconcile).WithArguments(evacuate).Should(haveStatus("Running", "InProgress", "is requested"))
}

func (s *stepper) expire(evacuate *v1alpha1.Command) {
	s.clock.Step(2 * time.Hour)
	s.Eventually(s.reconcile).WithArguments(evacuate).Should(haveStatus("Failed", "Expired", "its own request is withdrawn"))
}

// The clock does not move between the two requests, so only their owners tell them apart.
func TestAnExpiredCommandLeavesTheAdminsRequest(t *testing.T) {
	for name, adminFirst := range map[string]bool{"admin first": true, "Command first": false} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			vm := s.vm("vm", kubevirtv1.RunStrategyAlways)
			if adminFirst {
				s.requestAsAdmin(vm)
			}
			evacuate := s.create(v1alpha1.ActionEvacuate, vm)
			s.awaitRequest(evacuate)
			if !adminFirst {
				s.requestAsAdmin(vm)
			}
			s.Expect(s.requestsOn(vm)).To(HaveLen(2))

			s.expire(evacuate)
			s.Expect(s.requestsOn(vm)).To(ConsistOf(HaveField("Owner", drainOwner)))
		})
	}
}

func TestAnExpiredCommandLeavesARequestThatAnOldPluginRewrote(t *testing.T) {
	s := newStepper(t)
	vm := s.vm("vm", kubevirtv1.RunStrategyAlways)
	evacuate := s.create(v1alpha1.ActionEvacuate, vm)
	s.awaitRequest(evacuate)

	s.requestWithoutOwner(vm, `,"deadline":"2100-01-01T00:00:00Z"`)
	s.awaitRequest(evacuate)
	s.expire(evacuate)
	s.Expect(s.requestsOn(vm)).To(ConsistOf(HaveField("Deadline", Not(BeNil()))))
}

func TestACommandThatAnOldHubBeganWithdrawsItsOwnerlessRequest(t *testing.T) {
	s := newStepper(t)
	vm := s.vm("vm", kubevirtv1.RunStrategyAlways)
	evacuate := s.create(v1alpha1.ActionEvacuate, vm)
	s.awaitRequest(evacuate)
	s.requestWithoutOwner(vm, "")

	s.requestAsAdmin(vm)
	s.awaitRequest(evacuate)
	s.expire(evacuate)
	s.Expect(s.requestsOn(vm)).To(ConsistOf(HaveField("Owner", drainOwner)))
}

func TestCommandsLeaveRoomForTheAdminsRequest(t *testing.T) {
	s := newStepper(t)
	vm := s.vm("vm", kubevirtv1.RunStrategyAlways)
	for range 16 {
		s.awaitRequest(s.create(v1alpha1.ActionEvacuate, vm))
	}
	s.Expect(s.reconcile(s.create(v1alpha1.ActionEvacuate, vm))).To(haveStatus("Pending", "Retrying", "no room for another request"))

	s.requestAsAdmin(vm)
	s.Expect(s.requestsOn(vm)).To(ContainElement(HaveField("Owner", drainOwner)))
}
