package commands_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/audit"
	"github.com/evacuator/evacuator/internal/plugin/send"
	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// crasher keeps the response to a write from the hub until the test has killed it.
// It does so for the third Command that is stored, and for every request to a target.
type crasher struct {
	struck chan chan struct{}
	ended  <-chan struct{}

	mu       sync.Mutex
	stored   int
	requests []string
}

func (c *crasher) intercept(r *proxy.Request, forward func() proxy.Reply) proxy.Reply {
	reply := forward()
	if !r.Writes() || !reply.OK() || !c.strikes(r) {
		return reply
	}
	killed := make(chan struct{})
	select {
	case c.struck <- killed:
		<-killed
	case <-c.ended:
	}
	return proxy.Lost()
}

func (c *crasher) strikes(r *proxy.Request) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case r.Resource == "commands" && r.Verb == "create":
		c.stored++
		return c.stored == 3
	case strings.HasSuffix(r.Group, "kubevirt.io"), strings.HasSuffix(r.Group, "fluxcd.io"):
		c.requests = append(c.requests, r.String())
		return true
	default:
		return false
	}
}

func (c *crasher) sent() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

func TestEachActionHappensOnceThroughCrashesAndRedelivery(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	helmRelease, kustomization := w.flux("helm.toolkit.fluxcd.io/v2", v1alpha1.TargetHelmRelease), w.flux("kustomize.toolkit.fluxcd.io/v1", v1alpha1.TargetKustomization)
	mover, sleeper, node := w.vm("mover", kubevirtv1.RunStrategyAlways, knob.Migratable), w.vm("sleeper", kubevirtv1.RunStrategyHalted), w.node()
	moverBefore, nodeBefore := w.liveVMI(mover), w.liveVMI(node)

	c := &crasher{struck: make(chan chan struct{}), ended: ctx.Done()}
	between, err := proxy.Start(proxy.Options{Server: shared.Infra.Config, Rewrite: func(*proxy.Request) {}, Intercept: c.intercept})
	w.must(err)
	t.Cleanup(between.Close)
	kubeconfig := harness.Kubeconfig(filepath.Join(t.TempDir(), "kubeconfig"))
	w.must(hubKubeconfig.WriteEdited(kubeconfig, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		*cluster = clientcmdapi.Cluster{Server: between.URL(), CertificateAuthorityData: between.CA()}
	}))
	crashing, err := startHub(ctx, "crashing-"+w.id, kubeconfig, "--watch-label-selector=shard="+w.id, "--leader-elect=false")
	w.must(err)
	t.Cleanup(func() { crashing.Kill() })

	report := w.send(crashing.topic, "migrate", mover.Name, "start", sleeper.Name, "restart", sleeper.Name, "stop", sleeper.Name,
		"evacuate", node.Namespace+"/vm/"+node.Name, "reconcile", "hr/"+w.id, "reconcile", "ks/"+w.id)
	crash := func() {
		var killed chan struct{}
		w.Eventually(c.struck).Should(Receive(&killed), w.describeCommands)
		crashing.Kill()
		close(killed)
		w.endHold(crashing, report.MessageID)
	}
	crash()
	w.Expect(acknowledgements(report.MessageID)).To(BeZero(), "not all Commands are stored")
	for range report.Events {
		w.must(crashing.Restart(ctx))
		crash()
		switch sent := strings.Join(c.sent(), " "); {
		case strings.HasSuffix(sent, "helmreleases/"+w.id):
			w.Expect(w.actAsFlux(helmRelease)).NotTo(HaveKey(forceAt))
		case strings.HasSuffix(sent, "kustomizations/"+w.id):
			w.actAsFlux(kustomization)
		}
	}
	w.must(crashing.Restart(ctx))

	w.Eventually(w.commands).Should(And(HaveLen(7), HaveEach(haveStatus("Succeeded", "Done", ""))))
	w.Eventually(acknowledgements).WithArguments(report.MessageID).Should(Equal(1))
	w.Expect(emulator.Message(report.MessageID).Deliveries).To(BeNumerically(">", 1))
	w.Expect(c.sent()).To(Equal([]string{
		"create virtualmachineinstancemigrations",
		"update virtualmachines/" + sleeper.Name + "/start",
		"update virtualmachines/" + sleeper.Name + "/restart",
		"update virtualmachines/" + sleeper.Name + "/stop",
		"patch virtualmachineinstances/" + node.Name,
		"patch helmreleases/" + w.id,
		"patch kustomizations/" + w.id,
	}))
	w.Expect(w.liveVMI(mover)).To(And(HaveField("UID", moverBefore.UID), Not(HaveField("Status.NodeName", moverBefore.Status.NodeName))))
	w.Expect(w.liveVMI(node).Status.NodeName).NotTo(Equal(nodeBefore.Status.NodeName))
	_, err = w.vmi(sleeper)
	w.Expect(err).To(MatchError(apierrors.IsNotFound, "NotFound"))
	commands, err := w.commands()
	w.must(err)
	w.Expect(commands[3].Status.Attempt.VMIUID).NotTo(Equal(commands[2].Status.Attempt.VMIUID), "the VMI that was stopped is not the one that was restarted")

	for i, event := range report.Events {
		about := And(HaveField("Actor", "tickets"), HaveField("KeyFingerprint", report.KeyFingerprint), HaveField("Action", event.Action), HaveField("Target", audit.Target(event.Target)), HaveField("Command", commands[i].Name))
		w.Eventually(crashing.trail.about).WithArguments(w.id).Should(ContainElements(And(about, say(audit.Requested, "")), And(about, say(audit.Succeeded, "Done"))))
	}
	w.Expect(steady.trail.about(w.id)).To(BeEmpty(), "the Commands belong to another shard")
}

// endHold spares the ten seconds for which Pub/Sub leaves a message with a hub that has died.
func (w *world) endHold(dead *hub, messageID string) {
	ackID := fmt.Sprintf("%s:%d", messageID, emulator.Message(messageID).Deliveries)
	_, err := emulator.GServer.ModifyAckDeadline(w.t.Context(), &pubsubpb.ModifyAckDeadlineRequest{Subscription: dead.subscription, AckIds: []string{ackID}})
	w.must(err)
}

// send runs the plugin, with no cluster credentials.
func (w *world) send(topic string, args ...string) (report send.Report) {
	w.t.Helper()
	plugin, err := harness.Binary(w.t.Context(), "kubectl-evacuator")
	w.must(err)
	cmd, err := harness.Kubeconfig(filepath.Join(w.t.TempDir(), "absent")).Command(w.t.Context(), plugin, append([]string{
		"send", "--topic", topic, "--cluster-id", clusterID, "--actor", "tickets", "--key", keyFileOf("tickets"), "--request-id", w.id, "-n", tools, "-o", "json",
	}, args...)...)
	w.must(err)
	printed, err := cmd.CombinedOutput()
	w.Expect(err).NotTo(HaveOccurred(), string(printed))
	w.must(json.Unmarshal(printed, &report))
	return report
}
