package commands_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/audit"
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/machinecontroller"
)

// world is one parallel test. Its ID is in the names of its VMs, and is its request ID.
type world struct {
	*WithT
	t  *testing.T
	id string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{WithT: NewWithT(t), t: t, id: "t" + rand.String(5)}
	w.SetDefaultEventuallyTimeout(time.Minute)
	w.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	w.Expect(err).NotTo(HaveOccurred())
}

// vm makes an External VM that joins no cluster, and waits until it runs unless it is Halted.
func (w *world) vm(name string, strategy kubevirtv1.VirtualMachineRunStrategy, knobs ...string) message.Target {
	w.t.Helper()
	target := message.Target{Kind: v1alpha1.TargetVirtualMachine, Namespace: tools, Name: w.id + "-" + name}
	template := &kubevirtv1.VirtualMachineInstanceTemplateSpec{Spec: machinecontroller.ProviderSpec{}.VMISpec(target.Name)}
	for _, name := range knobs {
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, name, "true")
	}
	w.must(infra.Create(w.t.Context(), &kubevirtv1.VirtualMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: tools, Name: target.Name},
		Spec:       kubevirtv1.VirtualMachineSpec{RunStrategy: &strategy, Template: template},
	}))
	if strategy != kubevirtv1.RunStrategyHalted {
		w.Eventually(w.vmi).WithArguments(target).Should(beRunning())
	}
	return target
}

// node makes a migratable node of the UserCluster, with a second host to go to.
func (w *world) node() message.Target {
	w.t.Helper()
	ctx, scenario := w.t.Context(), site.Scenario(w.id)
	hosts, err := scenario.AddHosts(ctx, 2)
	w.must(err)
	pool, err := scenario.Pool("node").WithoutMachines().Knob(knob.Migratable, "true").Label("cluster.x-k8s.io/cluster-name", "acme").On(hosts[0], 1).Create(ctx)
	w.must(err)
	members, err := pool.Members(ctx)
	w.must(err)
	return message.Target{Kind: v1alpha1.TargetVirtualMachine, Namespace: site.InfraNamespace, Name: members[0].VMI}
}

func beRunning() OmegaMatcher { return HaveField("Status.Phase", kubevirtv1.Running) }

func (w *world) vmi(target message.Target) (*kubevirtv1.VirtualMachineInstance, error) {
	vmi := &kubevirtv1.VirtualMachineInstance{}
	return vmi, infra.Get(w.t.Context(), client.ObjectKey{Namespace: target.Namespace, Name: target.Name}, vmi)
}

func (w *world) liveVMI(target message.Target) *kubevirtv1.VirtualMachineInstance {
	w.t.Helper()
	vmi, err := w.vmi(target)
	w.must(err)
	return vmi
}

func (w *world) migrations(target message.Target) ([]kubevirtv1.VirtualMachineInstanceMigration, error) {
	var list kubevirtv1.VirtualMachineInstanceMigrationList
	err := infra.List(w.t.Context(), &list, client.InNamespace(target.Namespace), client.MatchingLabels{kubevirtv1.MigrationSelectorLabel: target.Name})
	return list.Items, err
}

// fluxObject is unstructured, since the project does not depend on the modules of Flux's controllers.
type fluxObject struct {
	unstructured.Unstructured
	target message.Target
}

func (w *world) flux(apiVersion string, kind v1alpha1.TargetKind) *fluxObject {
	object := &fluxObject{target: message.Target{Kind: kind, Namespace: tools, Name: w.id}}
	object.SetAPIVersion(apiVersion)
	object.SetKind(string(kind))
	object.SetNamespace(tools)
	object.SetName(w.id)
	w.must(infra.Create(w.t.Context(), &object.Unstructured))
	return object
}

const requestedAt, forceAt = "reconcile.fluxcd.io/requestedAt", "reconcile.fluxcd.io/forceAt"

// actAsFlux waits for a request and reports a good run, as Flux's controllers do. It returns the annotations.
func (w *world) actAsFlux(object *fluxObject) map[string]string {
	w.t.Helper()
	w.Eventually(func() (map[string]string, error) {
		err := infra.Get(w.t.Context(), client.ObjectKeyFromObject(object), &object.Unstructured)
		return object.GetAnnotations(), err
	}).Should(HaveKey(requestedAt))
	history := `[]`
	if object.GetAnnotations()[forceAt] == object.GetAnnotations()[requestedAt] {
		history = `[{"version":1}]`
	}
	status := fmt.Appendf(nil, `{"status":{"observedGeneration":%d,"lastHandledReconcileAt":%q,"history":%s,"conditions":[{"type":"Ready","status":"True","message":"applied"}]}}`,
		object.GetGeneration(), object.GetAnnotations()[requestedAt], history)
	w.must(infra.Status().Patch(w.t.Context(), &object.Unstructured, client.RawPatch(types.MergePatchType, status)))
	return object.GetAnnotations()
}

// message returns a valid message from the actor tickets.
func (w *world) message(events ...message.Event) *message.Message {
	return &message.Message{Version: message.Version, RequestID: w.id, Actor: "tickets", ClusterID: clusterID, ExpiresAt: time.Now().Add(time.Hour), Events: events}
}

func (w *world) sign(m *message.Message, signer string) []byte {
	w.t.Helper()
	signed, err := message.Sign(m, signers[signer])
	w.must(err)
	return signed
}

// commands returns those of the test's request ID, in the order of their events.
func (w *world) commands() ([]v1alpha1.Command, error) {
	var list v1alpha1.CommandList
	err := infra.List(w.t.Context(), &list, client.MatchingFields{"spec.origin.requestID": w.id})
	slices.SortFunc(list.Items, func(a, b v1alpha1.Command) int { return strings.Compare(a.Name, b.Name) })
	return list.Items, err
}

func (w *world) describeCommands() string {
	commands, err := w.commands()
	text := fmt.Sprintf("%d Commands (error: %v)", len(commands), err)
	for i := range commands {
		text += fmt.Sprintf("\n%s: %s", commands[i].Name, commands[i].Status.Message)
	}
	return text
}

func acknowledgements(messageID string) int { return emulator.Message(messageID).Acks }

func haveStatus(phase v1alpha1.CommandPhase, reason v1alpha1.CommandReason, words string) OmegaMatcher {
	return HaveField("Status", And(HaveField("Phase", phase), HaveField("Reason", reason), HaveField("Message", ContainSubstring(words))))
}

// trailFile is an audit trail.
type trailFile string

// about returns the lines with this request ID or message ID.
func (f trailFile) about(id string) ([]audit.Line, error) {
	text, err := os.ReadFile(string(f))
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var lines []audit.Line
	for encoded := range strings.Lines(string(text)) {
		var line audit.Line
		if err := json.Unmarshal([]byte(encoded), &line); err != nil {
			return nil, fmt.Errorf("%w in %q", err, encoded)
		}
		if line.RequestID == id || line.MessageID == id {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

func say(result audit.Result, reason string) OmegaMatcher {
	return And(HaveField("ClusterID", clusterID), HaveField("Result", result), HaveField("Reason", reason))
}
