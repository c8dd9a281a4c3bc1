package commands_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/audit"
	"github.com/evacuator/evacuator/internal/command/intake"
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/test/harness"
)

var migrateNothing = message.Event{Action: v1alpha1.ActionMigrate, Target: message.Target{Kind: v1alpha1.TargetVirtualMachine, Namespace: tools, Name: "absent"}}

func (s *stepper) intake() *intake.Intake {
	live, err := client.New(s.config, client.Options{Scheme: infra.Scheme(), Mapper: infra.RESTMapper()})
	s.must(err)
	return &intake.Intake{
		Client: live, ClusterID: clusterID, KeysFile: keysFile, ReceiptNamespace: harness.Namespace,
		Labels: labels.Set{"shard": s.id}, EventsPerMinute: 20, Clock: s.clock,
		Trail: &audit.Trail{Out: s.options.AuditLog, ClusterID: clusterID, Clock: s.clock},
	}
}

func TestEachDeliveryTakesUpWhereTheLastFailed(t *testing.T) {
	s := newStepper(t)
	signed := s.sign(s.message(migrateNothing, migrateNothing), "tickets")
	// The writes are the receipt, two Commands, and the receipt again. Only the first is not repeated.
	for _, allowed := range []int{0, 1, 1, 2} {
		s.beforeWrite = func(*http.Request) error {
			if allowed--; allowed < 0 {
				return errors.New("the network is down")
			}
			return nil
		}
		s.Expect(s.intake().Handle(t.Context(), "m1", signed)).To(MatchError(ContainSubstring("the network is down")))
	}
	s.beforeWrite = nil

	s.must(s.intake().Handle(t.Context(), "m1", signed))

	s.Expect(s.commands()).To(HaveLen(2))
	s.Expect(s.trail.about(s.id)).To(BeEmpty(), "nothing was refused")
}

func TestAMessageCannotBeReplayedAfterItsCommandsAreGone(t *testing.T) {
	s, ctx := newStepper(t), t.Context()
	// In the past, so that the sweep spares the receipts of the other tests.
	s.clock.SetTime(time.Now().Add(-90 * time.Minute))
	m := s.message(migrateNothing)
	m.ExpiresAt = s.clock.Now().Add(time.Hour)
	in, signed := s.intake(), s.sign(m, "tickets")
	s.must(in.Handle(ctx, s.id+"-1", signed))
	commands, err := s.commands()
	s.must(err)
	s.must(infra.Delete(ctx, &commands[0]))
	s.expectGoneAfterReconcile(&commands[0])

	s.must(errors.Join(in.SweepReceipts(ctx), in.Handle(ctx, s.id+"-1", signed), in.Handle(ctx, s.id+"-2", signed)))
	s.clock.Step(121 * time.Minute)
	s.must(errors.Join(in.SweepReceipts(ctx), in.Handle(ctx, s.id+"-3", signed)))

	s.Expect(s.commands()).To(BeEmpty())
	s.Expect(s.trail.about(s.id)).To(HaveExactElements(say(audit.Requested, ""), say(audit.Failed, "Deleted"), say(audit.Refused, "Replayed"), say(audit.Refused, "Expired")))
	var leases coordinationv1.LeaseList
	s.must(infra.List(ctx, &leases, client.InNamespace(harness.Namespace)))
	s.Expect(leases.Items).To(And(
		Not(ContainElement(HaveField("Spec.HolderIdentity", HaveValue(Equal(s.id+"-1"))))),
		ContainElement(HaveField("Name", HavePrefix("evacuator-hub"))),
	))
}

func TestAnActorOverItsRateWaits(t *testing.T) {
	s, ctx := newStepper(t), t.Context()
	in := s.intake()
	handle := func(actor string, number, events int) error {
		m := s.message(slices.Repeat([]message.Event{migrateNothing}, events)...)
		m.Actor, m.RequestID = actor, fmt.Sprint(s.id, "-", number)
		return in.Handle(ctx, m.RequestID, s.sign(m, actor))
	}

	s.must(handle("tickets", 1, 20))
	s.Expect(handle("tickets", 2, 1)).To(MatchError(ContainSubstring("actor tickets is over its rate of 20 events a minute")))
	s.Expect(handle("tickets", 1, 20)).To(Succeed(), "a redelivery costs nothing")
	s.Expect(handle("monitoring", 2, 1)).To(Succeed())
	s.clock.Step(4 * time.Second)
	s.Expect(handle("tickets", 2, 1)).To(Succeed())
}

func TestMessagesWaitWhileTheKeysOrTheTrailAreBroken(t *testing.T) {
	s, ctx := newStepper(t), t.Context()
	in, signed := s.intake(), s.sign(s.message(migrateNothing), "tickets")
	in.KeysFile = filepath.Join(t.TempDir(), "keys.yaml")

	s.must(os.WriteFile(in.KeysFile, []byte("keys: ["), 0o600))
	s.Expect(in.Handle(ctx, "m1", signed)).To(MatchError(ContainSubstring("not valid YAML")))
	s.must(os.WriteFile(in.KeysFile, []byte("keys: []"), 0o600))
	in.Trail.Out = audit.File(filepath.Join(t.TempDir(), "absent", "audit.jsonl"))
	s.Expect(in.Handle(ctx, "m1", signed)).To(MatchError(ContainSubstring("writing the audit trail")))
	in.Trail.Out = audit.File(s.trail)
	s.must(in.Handle(ctx, "m1", signed))

	s.Expect(s.trail.about("m1")).To(ConsistOf(say(audit.Refused, "BadSignature")), "the key is revoked")
}
