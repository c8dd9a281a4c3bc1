package compatibility_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/pkg/vmi"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// scenarios are the evacuations that are under way when the hub is stopped. Each has a policy of the
// same name.
var scenarios = map[string]struct {
	spec string
	// reason is the blocker at which the evacuation waits. If it is empty, the evacuation ends.
	reason v1alpha1.Reason
}{
	"replace": {`strategies: [Replace], deadline: 2h, windows: [{days: [Mon, Tue, Wed, Thu, Fri, Sat, Sun], start: "00:00", duration: 24h, timeZone: UTC}]`, v1alpha1.ReasonPDBNeverAllows},
	"cancel":  {`strategies: [Migrate, Replace]`, v1alpha1.ReasonPDBNeverAllows},
	"migrate": {`strategies: [Migrate]`, v1alpha1.ReasonMigrationInProgress},
	"restart": {`strategies: [Restart]`, v1alpha1.ReasonNodeRestarting},
	"hook": {`strategies: [Delete], hooks: [{name: gate, when: BeforeDrain, serviceAccount: {namespace: default, name: default}, resources: [` +
		`{apiVersion: v1, kind: Pod, spec: {restartPolicy: Never, nodeSelector: {runs: nowhere}, containers: [{name: gate, image: gate}]}}]}]`, v1alpha1.ReasonHookRunning},
	"ended": {`strategies: [Delete]`, ""},
}

// recorder runs a hub in the lab, and saves what it stores.
type recorder struct {
	*fixture.Site
	release
	ctx         context.Context
	user, infra harness.Kubeconfig
}

func record(r release) error {
	if err := os.MkdirAll("testdata", 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(string(r), 0o755); err != nil {
		return fmt.Errorf("%w; a release is recorded once", err)
	}
	for file, list := range surfaces {
		r.write(file, []byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(list()))), "\n")+"\n"))
	}
	recordGoPackages(r)

	ctx := context.Background()
	l := must(lab.Start(ctx, lab.Options{Tenants: []lab.TenantOptions{{Name: clusterName}}}))
	defer l.Stop()
	rec := &recorder{release: r, ctx: ctx, user: harness.Kubeconfig(l.Tenants[0].Kubeconfig), infra: harness.Kubeconfig(l.Infra.Kubeconfig)}
	rec.Site = must(fixture.Connect(fixture.Options{InfraKubeconfig: string(rec.infra), InfraNamespace: infraNamespace, UserKubeconfig: string(rec.user), ClusterName: clusterName}))
	check(v1alpha1.AddToScheme(rec.Infra.Scheme()))
	check(v1alpha1.AddToScheme(rec.User.Scheme()))
	hub := rec.startHub(l.Dir)
	defer hub.Kill()

	rec.addHook()
	for name := range scenarios {
		rec.begin(name)
	}
	rec.beginMaintenance()
	rec.sendMessage()
	check(wait.PollUntilContextTimeout(ctx, time.Second, 5*time.Minute, true, rec.allBlockedOrEnded))
	hub.Stop()
	r.write("recorded-at.txt", must(time.Now().UTC().MarshalText()))
	rec.dump("user.yaml", rec.User, userKinds)
	rec.dump("infra.yaml", rec.Infra, infraKinds)
	return nil
}

func (r *recorder) startHub(dir string) *harness.Manager {
	kubeconfig, onboarded := must(harness.SetupHub(r.ctx, dir, r.infra, "restart", "commands", "maintenance")), harness.Kubeconfig(filepath.Join(dir, "onboarded"))
	check(r.user.Onboard(r.ctx, onboarded))
	check(r.infra.PutSecret(r.ctx, infraNamespace, clusterName, onboarded))
	must(r.user.Kubectl(r.ctx, "apply", "--namespace=default", "--filename", must(harness.Path("config/rbac/hooks"))))
	allowHook(r.ctx, r.user)

	var policies []string
	for name, scenario := range scenarios {
		policies = append(policies, fmt.Sprintf("{name: %s, spec: {nodeSelector: {matchLabels: {still: %[1]s}}, %s}}", name, scenario.spec))
	}
	slices.Sort(policies)
	must(r.infra.KubectlWithInput(r.ctx, fmt.Sprintf(`apiVersion: evacuator.dev/v1alpha1
kind: UserCluster
metadata: {namespace: %s, name: %s}
spec: {kubeconfigSecretRef: {name: %[2]s}, hookNamespaces: [default], policies: [%s]}`, infraNamespace, clusterName, strings.Join(policies, ", ")), "apply", "--server-side", "--filename=-"))
	hub := must(harness.StartHub(r.ctx, harness.HubOptions{Kubeconfig: kubeconfig, LogFile: filepath.Join(dir, "hub.log"), Flags: []string{"--enable-commands", "--enable-maintenance"}}))
	must(r.infra.Kubectl(r.ctx, "wait", "--for=condition=Ready", "--timeout=2m", "--namespace", infraNamespace, "usercluster/"+clusterName))
	return hub
}

// pool makes one VM, on the first of two hosts.
func (r *recorder) pool(name string) (*fixture.Pool, fixture.Member) {
	scenario := r.Scenario(name)
	builder := scenario.Pool("vm").On(must(scenario.AddHosts(r.ctx, 2))[0], 1).NodeLabel("still", name).Knob(knob.MigrationDuration, "1h")
	switch name {
	case "migrate", "command":
		builder.WithoutMachines().Migratable()
	case "restart":
		builder.WithoutMachines()
	}
	pool := must(builder.Create(r.ctx))
	return pool, must(pool.Members(r.ctx))[0]
}

func (r *recorder) begin(name string) {
	pool, member := r.pool(name)
	switch name {
	case "replace", "cancel":
		must(pool.App("database").MinAvailable(1).Create(r.ctx))
	case "restart":
		must(r.infra.Kubectl(r.ctx, "annotate", "--namespace", infraNamespace, "vm/"+member.VMI, knob.HoldRestart+"=true"))
	}
	check(r.Cordon(r.ctx, member.Host))
	if name != "cancel" {
		check(r.Mark(r.ctx, member.VMI))
		return
	}
	narrow, v := must(vmi.NewClient(configOf(r.infra))), &vmi.VMI{}
	check(narrow.Get(r.ctx, client.ObjectKey{Namespace: infraNamespace, Name: member.VMI}, v))
	v.ResourceVersion = ""
	check(annotation.AddRequest(r.ctx, narrow, v, "admin", new(metav1.NewTime(time.Now().Add(6*time.Hour))), time.Now()))
}

// addHook leaves an EvacuationHook's result in the record of the evacuation that ends.
func (r *recorder) addHook() {
	must(r.user.KubectlWithInput(r.ctx, `apiVersion: evacuator.dev/v1alpha1
kind: EvacuationHook
metadata: {name: note}
spec:
  nodeSelector: {matchLabels: {still: ended}}
  when: BeforeDrain
  serviceAccount: {namespace: default, name: default}
  values: {ticket: {id: CHG-1}}
  resources: [{apiVersion: v1, kind: ConfigMap, data: {ticket: "{{ .Values.ticket.id }}"}}]`, "apply", "--filename=-"))
}

// beginMaintenance returns when one of two hosts waits for its work, and the other for its turn.
func (r *recorder) beginMaintenance() {
	for _, host := range must(r.Scenario("night").AddHosts(r.ctx, 2)) {
		must(r.infra.Kubectl(r.ctx, "label", "node", host, maintainedLabel+"=true"))
	}
	must(r.infra.KubectlWithInput(r.ctx, fmt.Sprintf(`apiVersion: evacuator.dev/v1alpha1
kind: HostMaintenance
metadata: {name: night}
spec: {hostSelector: {matchLabels: {%s: "true"}}, maxUnavailable: 1, work: {doneWhen: Annotated}}`, maintainedLabel), "apply", "--filename=-"))
	check(wait.PollUntilContextTimeout(r.ctx, time.Second, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		var night v1alpha1.HostMaintenance
		err := r.Infra.Get(ctx, client.ObjectKey{Name: "night"}, &night)
		return slices.ContainsFunc(night.Status.Hosts, func(host v1alpha1.HostStatus) bool { return host.Phase == v1alpha1.HostEmpty }), err
	}))
}

// sendMessage keeps the public key and the signed message. The private key is thrown away.
func (r *recorder) sendMessage() {
	_, member := r.pool("command")
	public, private, err := ed25519.GenerateKey(nil)
	check(err)
	r.write("keys.yaml", fmt.Appendf(nil, "keys:\n  - {actor: tickets, actions: [Migrate], namespaces: [%s], publicKey: %q}\n",
		infraNamespace, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(public))})))
	r.write("message.jws", must(message.Sign(&message.Message{
		Version: message.Version, RequestID: "CHG-1", Actor: "tickets", ClusterID: clusterID, ExpiresAt: time.Now().Add(time.Hour).Truncate(time.Second),
		Events: []message.Event{{Action: v1alpha1.ActionMigrate, Target: message.Target{Kind: v1alpha1.TargetVirtualMachine, Namespace: infraNamespace, Name: member.VMI}}},
	}, private)))
	check(r.intake(r.Infra, clock.RealClock{}, io.Discard).Handle(r.ctx, messageID, r.read("message.jws")))
}

func (r *recorder) allBlockedOrEnded(ctx context.Context) (bool, error) {
	var records v1alpha1.EvacuationList
	var commands v1alpha1.CommandList
	check(r.User.List(ctx, &records))
	check(r.Infra.List(ctx, &commands))
	moving := slices.ContainsFunc(records.Items, func(e v1alpha1.Evacuation) bool {
		if reason := scenarios[e.Status.Policy].reason; reason != "" {
			// The wait lets the status annotations and the hook's resource be written.
			return e.Status.Blocker == nil || e.Status.Blocker.Reason != reason || time.Since(e.Status.Blocker.Since.Time) < 5*time.Second
		}
		return !e.Status.Phase.Finished()
	})
	return len(records.Items) == len(scenarios) && !moving && commands.Items[0].Status.Phase == v1alpha1.CommandPhaseRunning, nil
}

func (r *recorder) dump(file string, cluster client.Reader, kinds []kind) {
	var documents [][]byte
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(kind.apiVersion)
		list.SetKind(kind.name + "List")
		var filter []client.ListOption
		if kind.label != "" {
			filter = append(filter, client.HasLabels{kind.label})
		}
		check(cluster.List(r.ctx, list, filter...))
		for _, object := range list.Items {
			object.SetResourceVersion("")
			object.SetManagedFields(nil)
			documents = append(documents, must(yaml.Marshal(object.Object)))
		}
	}
	r.write(file, bytes.Join(documents, []byte("---\n")))
}
