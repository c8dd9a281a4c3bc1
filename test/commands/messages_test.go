package commands_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	. "github.com/onsi/gomega"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/audit"
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// publish returns the message's ID once the shared hub has acknowledged it.
func (w *world) publish(data []byte) string {
	w.t.Helper()
	id := emulator.Publish(steady.topic, data, nil)
	w.Eventually(acknowledgements).WithArguments(id).Should(BeNumerically(">", 0), steady.Log)
	return id
}

func TestBadMessagesAreAuditedAcknowledgedAndNotRun(t *testing.T) {
	w := newWorld(t)
	stop := message.Event{Action: v1alpha1.ActionStop, Target: message.Target{Kind: v1alpha1.TargetVirtualMachine, Namespace: tools, Name: w.id}}
	edited := func(edit func(*message.Message)) []byte {
		m := w.message(stop)
		edit(m)
		return w.sign(m, "tickets")
	}
	unsigned, err := json.Marshal(w.message(stop))
	w.must(err)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: signers["tickets"]}, nil)
	w.must(err)
	forgery, err := signer.Sign([]byte(strings.Replace(string(unsigned), "Stop", `x\"}\n{\"result\":\"Succeeded\"}`, 1)))
	w.must(err)
	malformed, err := forgery.CompactSerialize()
	w.must(err)

	cases := []struct {
		data   []byte
		reason message.Reason
		actor  string
	}{
		{unsigned, message.Unsigned, ""},
		{make([]byte, 1<<20), message.Oversized, ""},
		{w.sign(w.message(stop), "unrelated"), message.BadSignature, ""},
		{w.sign(w.message(stop), "monitoring"), message.WrongActor, "monitoring"},
		{[]byte(malformed), message.Malformed, "tickets"},
		{edited(func(m *message.Message) { m.ClusterID = "us-1" }), message.WrongCluster, "tickets"},
		{edited(func(m *message.Message) { m.ExpiresAt = time.Now() }), message.Expired, "tickets"},
		{edited(func(m *message.Message) { m.ExpiresAt = time.Now().Add(25 * time.Hour) }), message.TooLongLived, "tickets"},
		{w.sign(w.message(stop), "tickets"), message.Replayed, "tickets"},
	}
	for _, c := range cases {
		w.Expect(steady.trail.about(w.publish(c.data))).To(ConsistOf(And(say(audit.Refused, string(c.reason)), HaveField("Actor", c.actor))))
	}
	w.Expect(w.commands()).To(BeEmpty())
	w.Expect(steady.Metrics(t.Context())).To(ContainSubstring(`evacuator_command_audit_lines_total{reason="WrongCluster",result="Refused"}`))
}

func TestEventsRunInOrderAndOutliveFailures(t *testing.T) {
	w := newWorld(t)
	stuck, once, node := w.vm("stuck", kubevirtv1.RunStrategyAlways, knob.Migratable, knob.MigrationNeverStarts), w.vm("once", kubevirtv1.RunStrategyOnce), w.node()
	helmRelease, nodeBefore := w.flux("helm.toolkit.fluxcd.io/v2", v1alpha1.TargetHelmRelease), w.liveVMI(node)
	in := func(namespace string) message.Target {
		return message.Target{Kind: v1alpha1.TargetVirtualMachine, Namespace: namespace, Name: "absent"}
	}
	signed := w.sign(w.message(
		message.Event{Action: v1alpha1.ActionMigrate, Target: stuck, TimeoutSeconds: 3},
		message.Event{Action: v1alpha1.ActionStop, Target: in("kube-system")},
		message.Event{Action: v1alpha1.ActionStop, Target: in("absent")},
		message.Event{Action: v1alpha1.ActionStop, Target: in(tools)},
		message.Event{Action: v1alpha1.ActionRestart, Target: once},
		message.Event{Action: v1alpha1.ActionMigrate, Target: once},
		message.Event{Action: v1alpha1.ActionStop, Target: node},
		message.Event{Action: v1alpha1.ActionRestart, Target: node, Force: true},
		message.Event{Action: v1alpha1.ActionReconcile, Target: helmRelease.target, Force: true},
	), "tickets")

	first := w.publish(signed)

	annotations := w.actAsFlux(helmRelease)
	w.Expect(annotations).To(HaveKeyWithValue(forceAt, annotations[requestedAt]))
	w.Eventually(w.commands).Should(HaveExactElements(
		haveStatus("Failed", "Expired", ""),
		haveStatus("Failed", "TargetNotFound", "There is no VM absent in namespace tools"),
		haveStatus("Failed", "Declined", `KubeVirt refused to restart VM `+once.Name+`: "Once does not support manual restart requests"`),
		haveStatus("Failed", "Declined", `KubeVirt refused to migrate VM `+once.Name+`: "Cannot migrate VMI, Reason: DisksNotLiveMigratable`),
		haveStatus("Failed", "ClusterNode", "is a node of UserCluster acme. Use Evacuate"),
		haveStatus("Succeeded", "Done", "has restarted"),
		haveStatus("Succeeded", "Done", `Flux has reconciled HelmRelease `+w.id+`: "applied"`),
	))
	commands, err := w.commands()
	w.must(err)
	for i := 1; i < len(commands); i++ {
		w.Expect(commands[i].Status.StartedAt.Time).To(BeTemporally(">=", commands[i-1].Status.FinishedAt.Time))
	}
	w.Expect(w.liveVMI(node)).To(And(beRunning(), Not(HaveField("UID", nodeBefore.UID))))
	// One line for each of the two refusals, and two for each Command.
	w.Eventually(steady.trail.about).WithArguments(first).Should(And(HaveLen(2+2*7), ContainElements(
		And(say(audit.Refused, "Forbidden"), HaveField("Target.Namespace", "kube-system")),
		And(say(audit.Refused, "Unstorable"), HaveField("Message", "Namespace absent does not exist, or is being deleted")),
		And(say(audit.Failed, "ClusterNode"), HaveField("Target", audit.Target(node))),
	)))

	w.Expect(steady.trail.about(w.publish(signed))).To(And(HaveLen(9), HaveEach(say(audit.Refused, "Replayed"))))
	w.Expect(w.commands()).To(HaveLen(7))
}

func TestACommandMadeByHandCannotClaimAnActor(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	vm := w.vm("vm", kubevirtv1.RunStrategyHalted)
	for _, args := range []string{"role " + w.id + " --verb=create --resource=commands", "rolebinding " + w.id + " --role=" + w.id + " --user=" + w.id} {
		_, err := admin.Kubectl(ctx, strings.Fields("-n tools create "+args)...)
		w.must(err)
	}
	create := func(rest string, flags ...string) (uid string, err error) {
		manifest := "{apiVersion: evacuator.dev/v1alpha1, kind: Command, metadata: {generateName: c-, namespace: tools}, spec: {action: Start, target: {kind: VirtualMachine, name: " + vm.Name + "}" + rest + "}}"
		return admin.KubectlWithInput(ctx, "---\n"+manifest, append([]string{"create", "--filename=-", "--as", w.id, "-o", "jsonpath={.metadata.uid}"}, flags...)...)
	}

	w.Eventually(func() error {
		_, err := create(", origin: {actor: tickets, keyFingerprint: k, requestID: r, messageID: m}", "--dry-run=server")
		return err
	}).Should(MatchError(ContainSubstring("only the hub may set spec.origin")))
	uid, err := create("")

	w.must(err)
	w.Eventually(steady.trail.about).WithArguments(uid).Should(And(
		HaveExactElements(say(audit.Requested, ""), say(audit.Succeeded, "Done")),
		HaveEach(And(HaveField("Source", audit.Kubernetes), HaveField("Actor", ""))),
	))
	w.Expect(w.vmi(vm)).To(beRunning())
}
