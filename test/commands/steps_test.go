package commands_test

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clocktesting "k8s.io/utils/clock/testing"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers/command"
	"github.com/evacuator/evacuator/internal/command/audit"
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// stepper is a hub's parts in the test's process, with its role, a clock and a network that the test steers.
type stepper struct {
	*world
	options command.Options
	config  *rest.Config
	clock   *clocktesting.FakeClock
	trail   trailFile
	// beforeWrite may fail a write before it is sent.
	beforeWrite func(*http.Request) error
	// requests counts the writes to KubeVirt that have succeeded.
	requests int
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newStepper(t *testing.T) *stepper {
	s := &stepper{world: newWorld(t), clock: clocktesting.NewFakeClock(time.Now()), trail: trailFile(filepath.Join(t.TempDir(), "audit.jsonl"))}
	s.options = command.Options{
		Shard: labels.SelectorFromSet(labels.Set{"shard": s.id}), Retention: 24 * time.Hour, Clock: s.clock,
		AuditLog: audit.File(s.trail), ClusterID: clusterID,
	}
	var err error
	s.config, err = clientcmd.BuildConfigFromFlags("", string(hubKubeconfig))
	s.must(err)
	s.config.QPS = -1
	s.config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet && s.beforeWrite != nil {
				if err := s.beforeWrite(r); err != nil {
					return nil, err
				}
			}
			response, err := next.RoundTrip(r)
			if err == nil && r.Method != http.MethodGet && toKubeVirt(r) && response.StatusCode < http.StatusMultipleChoices {
				s.requests++
			}
			return response, err
		})
	})
	return s
}

func toKubeVirt(r *http.Request) bool { return strings.Contains(r.URL.Path, "kubevirt.io") }

func loseRequestsToKubeVirt(r *http.Request) error {
	if toKubeVirt(r) {
		return errors.New("the network is down")
	}
	return nil
}

func (s *stepper) create(action v1alpha1.Action, target message.Target) *v1alpha1.Command {
	created := &v1alpha1.Command{
		ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, GenerateName: s.id + "-", Labels: labels.Set{"shard": s.id}},
		Spec: v1alpha1.CommandSpec{
			Action: action, Target: v1alpha1.CommandTarget{Kind: target.Kind, Name: v1alpha1.ObjectName(target.Name)},
			ExpiresAt: new(metav1.NewTime(s.clock.Now().Add(time.Hour))),
		},
	}
	s.must(infra.Create(s.t.Context(), created))
	return created
}

// reconcile uses a new reconciler each time, as after a crash, and returns the Command as it is then.
func (s *stepper) reconcile(c *v1alpha1.Command) (*v1alpha1.Command, error) {
	ctx, key, after := s.t.Context(), client.ObjectKeyFromObject(c), &v1alpha1.Command{}
	reconciler, err := command.NewReconciler(s.config, infra, s.options)
	s.must(err)
	if _, err := reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: key}); err != nil {
		return nil, err
	}
	return after, infra.Get(ctx, key, after)
}

func (s *stepper) expectGoneAfterReconcile(c *v1alpha1.Command) {
	s.t.Helper()
	_, err := s.reconcile(c)
	s.Expect(err).To(MatchError(apierrors.IsNotFound, "NotFound"))
}

func TestARestartWithNoReplyIsRepeatedOnlyOnceItCannotArrive(t *testing.T) {
	s := newStepper(t)
	restart := s.create(v1alpha1.ActionRestart, s.vm("vm", kubevirtv1.RunStrategyAlways))

	s.beforeWrite = loseRequestsToKubeVirt
	s.Expect(s.reconcile(restart)).To(haveStatus("Pending", "Retrying", "the network is down"))
	s.beforeWrite = nil
	s.clock.Step(time.Minute)
	s.Expect(s.reconcile(restart)).To(haveStatus("Pending", "Unconfirmed", "may still arrive"))
	s.Expect(s.requests).To(BeZero())

	s.clock.Step(time.Minute)
	s.Eventually(s.reconcile).WithArguments(restart).Should(haveStatus("Succeeded", "Done", "has restarted"))
	s.Expect(s.requests).To(Equal(1))
}

func TestSuccessWaitsForTheEffect(t *testing.T) {
	s := newStepper(t)
	vm := s.vm("vm", kubevirtv1.RunStrategyAlways)
	s.must(fixture.Annotate(t.Context(), infra, s.liveVMI(vm), knob.Frozen, "true"))
	stop := s.create(v1alpha1.ActionStop, vm)

	s.Eventually(s.reconcile).WithArguments(stop).Should(haveStatus("Running", "InProgress", "is shutting down"))
	s.must(fixture.Annotate(t.Context(), infra, s.liveVMI(vm), knob.Frozen, ""))
	s.Eventually(s.reconcile).WithArguments(stop).Should(haveStatus("Succeeded", "Done", "is stopped"))
	s.Expect(s.requests).To(Equal(1))

	s.clock.Step(23 * time.Hour)
	s.Expect(s.reconcile(stop)).To(HaveField("Finalizers", BeEmpty()))
	s.clock.Step(2 * time.Hour)
	s.expectGoneAfterReconcile(stop)
	s.Expect(s.trail.about(string(stop.UID))).To(HaveExactElements(say(audit.Requested, ""), say(audit.Succeeded, "Done")))
}

func TestAFaultIsRetriedUntilTheCommandExpires(t *testing.T) {
	s := newStepper(t)
	start := s.create(v1alpha1.ActionStart, s.vm("vm", kubevirtv1.RunStrategyHalted))
	s.beforeWrite = loseRequestsToKubeVirt

	for range 3 {
		s.Expect(s.reconcile(start)).To(And(haveStatus("Pending", "Retrying", "the network is down"), HaveField("Status.Attempt.SentAt.Time", BeTemporally("~", s.clock.Now()))))
		s.clock.Step(20 * time.Minute)
	}
	s.beforeWrite = nil

	s.Expect(s.reconcile(start)).To(haveStatus("Failed", "Expired", "the network is down"))
	s.Expect(s.requests).To(BeZero())
}

func TestExpiryAndDeletionWithdrawOurOwnRequests(t *testing.T) {
	s, ctx := newStepper(t), t.Context()
	vm := s.vm("vm", kubevirtv1.RunStrategyAlways, knob.Migratable, knob.MigrationNeverStarts)
	migrate, evacuate := s.create(v1alpha1.ActionMigrate, vm), s.create(v1alpha1.ActionEvacuate, vm)
	s.Expect(s.reconcile(migrate)).To(haveStatus("Running", "InProgress", ""))
	s.Eventually(s.reconcile).WithArguments(evacuate).Should(haveStatus("Running", "InProgress", "no manager has reported"))

	s.clock.Step(time.Minute)
	secondMigrate, secondEvacuate := s.create(v1alpha1.ActionMigrate, vm), s.create(v1alpha1.ActionEvacuate, vm)
	s.Expect(s.reconcile(secondMigrate)).To(haveStatus("Pending", "Retrying", "in-flight migration"))
	s.Expect(s.reconcile(secondEvacuate)).To(haveStatus("Running", "InProgress", ""))
	s.must(infra.Delete(ctx, secondEvacuate))
	s.expectGoneAfterReconcile(secondEvacuate)
	s.Expect(s.trail.about(string(secondEvacuate.UID))).To(HaveExactElements(say(audit.Requested, ""), say(audit.Failed, "Deleted")))
	s.Expect(s.liveVMI(vm).Annotations).To(HaveKey(v1alpha1.RequestAnnotation), "the request is the first Command's")

	s.clock.Step(time.Hour)
	s.Eventually(s.reconcile).WithArguments(evacuate).Should(haveStatus("Failed", "Expired", "its own request is withdrawn"))
	s.Eventually(s.reconcile).WithArguments(migrate).Should(haveStatus("Failed", "Expired", "asked to abort its migration"))
	s.Expect(s.liveVMI(vm).Annotations).NotTo(HaveKey(v1alpha1.RequestAnnotation))
	s.Eventually(s.migrations).WithArguments(vm).Should(BeEmpty())
}

func TestNothingIsSentUnauditedWhilePausedOrInADryRun(t *testing.T) {
	s := newStepper(t)
	start := s.create(v1alpha1.ActionStart, s.vm("vm", kubevirtv1.RunStrategyHalted))

	s.options.AuditLog = audit.File(filepath.Join(t.TempDir(), "absent", "audit.jsonl"))
	s.Expect(s.reconcile(start)).Error().To(MatchError(ContainSubstring("writing the audit trail")))
	s.options.AuditLog, s.options.Paused = audit.File(s.trail), true
	s.Expect(s.reconcile(start)).To(haveStatus("Pending", "Paused", "The hub is paused"))
	s.options.Paused, s.options.DryRun = false, true
	s.Expect(s.reconcile(start)).To(haveStatus("Failed", "DryRun", "it would have asked to start"))
	s.options.DryRun = false
	s.Expect(s.reconcile(start)).To(haveStatus("Failed", "DryRun", ""))

	s.Expect(s.requests).To(BeZero())
}

func TestOfTwoHubsOnlyOneSends(t *testing.T) {
	s := newStepper(t)
	restart := s.create(v1alpha1.ActionRestart, s.vm("vm", kubevirtv1.RunStrategyAlways))
	s.options.Paused = true
	s.Expect(s.reconcile(restart)).To(HaveField("Status.Shard", "shard="+s.id))
	s.options.Paused = false

	own := s.options.Shard
	s.options.Shard = labels.Everything()
	s.Expect(s.reconcile(restart)).To(haveStatus("Pending", "Paused", ""), "a shard that overlaps leaves it alone")
	s.options.Shard = own

	// A leader that has lost its lease unawares is overtaken between its reading and its first write.
	s.beforeWrite = func(*http.Request) error {
		s.beforeWrite = nil
		s.Eventually(s.reconcile).WithArguments(restart).Should(haveStatus("Succeeded", "Done", ""))
		return nil
	}
	// Its write then conflicts, or has timed out if the restart was slow.
	_, err := s.reconcile(restart)
	s.Expect(err).To(Or(Succeed(), MatchError(context.DeadlineExceeded)))
	s.Expect(s.beforeWrite).To(BeNil(), "it was overtaken")
	s.Expect(s.requests).To(Equal(1))
}
