package lab_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

func (w *world) evict(pod *corev1.Pod, dryRun ...string) error {
	return w.Infra.SubResource("eviction").Create(w.t.Context(), pod, &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun}})
}

func (w *world) cancel(as *rest.Config, resource, name, body string) error {
	return discovery.NewDiscoveryClientForConfigOrDie(as).RESTClient().Put().
		AbsPath("/apis/subresources.kubevirt.io/v1/namespaces", w.InfraNamespace, resource, name, "evacuate/cancel").
		Body([]byte(body)).Do(w.t.Context()).Error()
}

func cancelBody(host string) string { return fmt.Sprintf(`{"evacuationNodeName":%q}`, host) }

func TestDrainHangsUntilTheMachineIsDeleted(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, members := w.create(w.Pool("workers").On(w.home, 1).On(w.spare, 1))
	app, err := pool.App("shop").Replicas(2).MinAvailable(1).Create(ctx)
	w.must(err)
	vmi := w.vmi(members[0].VMI)

	var output strings.Builder
	drain := shared.Infra.Kubectl(ctx, "drain", w.home, "--delete-emptydir-data")
	drain.Stdout, drain.Stderr = &output, &output
	w.must(drain.Start())
	drained := make(chan error, 1)
	go func() { drained <- drain.Wait() }()

	w.Eventually(latest(w, w.Infra, vmi)).Should(HaveField("Status.EvacuationNodeName", w.home))
	w.Consistently(drained).ShouldNot(Receive())
	w.Expect(w.vmi(vmi.Name)).To(And(HaveField("Status.Phase", kubevirtv1.Running), HaveField("DeletionTimestamp", BeNil())))

	w.must(w.User.Delete(ctx, machineNamed(vmi.Name)))
	w.Eventually(drained).Should(Receive(Succeed()))
	w.Expect(output.String()).To(ContainSubstring("Eviction triggered evacuation of VMI"))
	w.must(w.WaitHostEmpty(ctx, w.home))
	w.must(pool.WaitWhole(ctx))
	w.must(app.WaitReady(ctx))
	w.Expect(pool.Members(ctx)).To(And(HaveLen(2), HaveEach(HaveField("Host", w.spare))))
}

func TestEvictionByStrategy(t *testing.T) {
	t.Parallel()
	const triggered = "Eviction triggered evacuation of VMI"
	for _, test := range []struct {
		strategy   kubevirtv1.EvictionStrategy
		migratable bool
		refusal    string
	}{
		{kubevirtv1.EvictionStrategyNone, true, ""},
		{kubevirtv1.EvictionStrategyLiveMigrateIfPossible, false, ""},
		{kubevirtv1.EvictionStrategyLiveMigrateIfPossible, true, triggered},
		{kubevirtv1.EvictionStrategyLiveMigrate, false, "is configured with an eviction strategy but is not live-migratable"},
		{kubevirtv1.EvictionStrategyLiveMigrate, true, triggered},
		{kubevirtv1.EvictionStrategyExternal, false, triggered},
	} {
		t.Run(fmt.Sprintf("%s, migratable %t", test.strategy, test.migratable), func(t *testing.T) {
			w := newWorld(t)
			_, member := w.createVM(w.Pool("vm").EvictionStrategy(test.strategy).RunStrategy(kubevirtv1.RunStrategyOnce).
				Knob(knob.Migratable, fmt.Sprint(test.migratable)).Knob(knob.MigrationNeverStarts, "true"))

			err := w.evict(w.launcher(member.VMI))

			if test.refusal == "" {
				w.must(err)
				w.Eventually(latest(w, w.Infra, w.vmi(member.VMI))).Should(HaveField("Status.Phase", kubevirtv1.Succeeded))
			} else {
				w.Expect(err).To(beRefused(http.StatusTooManyRequests, test.refusal))
			}
			w.Expect(w.vmi(member.VMI).IsMarkedForEviction()).To(Equal(test.refusal == triggered))
		})
	}
}

func TestLifeOfTheMark(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm").Migratable())
	pod, vmi, admin := w.launcher(member.VMI), latest(w, w.Infra, w.vmi(member.VMI)), shared.Infra.Config
	marked, unmarked := HaveField("Status.EvacuationNodeName", w.home), HaveField("Status.EvacuationNodeName", "")
	triggered := fmt.Sprintf(`Eviction triggered evacuation of VMI "%s/%s"`, w.InfraNamespace, member.VMI)

	w.Expect(w.evict(pod, metav1.DryRunAll)).To(beRefused(http.StatusTooManyRequests, triggered))
	w.Expect(vmi()).To(unmarked)

	w.must(w.Mark(ctx, member.VMI))
	w.Expect(w.evict(pod)).To(beRefused(http.StatusTooManyRequests, "Evacuation in progress: "+triggered))
	w.Eventually(vmi).Should(haveCondition("EvictionRequested", corev1.ConditionTrue))
	w.Consistently(vmi).Should(marked, "KubeVirt does not migrate an External VMI")

	w.Expect(w.cancel(admin, "virtualmachines", "missing", cancelBody(w.home))).To(beRefused(http.StatusNotFound, ""))
	w.Expect(w.cancel(admin, "virtualmachines", member.VMI, "{")).To(beRefused(http.StatusBadRequest, ""))
	w.Expect(w.cancel(admin, "virtualmachines", member.VMI, cancelBody(w.spare))).To(beRefused(http.StatusInternalServerError, ""))
	w.must(w.cancel(admin, "virtualmachines", member.VMI, fmt.Sprintf(`{"evacuationNodeName":%q,"dryRun":["All"]}`, w.home)))
	w.Expect(vmi()).To(marked)

	w.must(w.cancel(admin, "virtualmachines", member.VMI, cancelBody(w.home)))
	w.Expect(vmi()).To(unmarked)
	w.Eventually(vmi).ShouldNot(haveCondition("EvictionRequested", corev1.ConditionTrue))
	w.must(w.cancel(admin, "virtualmachineinstances", member.VMI, cancelBody(w.home)))
}

func TestCancelIsRefusedUnderTheDrainTaintAndForADeletedHost(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm"))
	cancel := func() error { return w.cancel(shared.Infra.Config, "virtualmachines", member.VMI, cancelBody(w.home)) }
	taint := func(effect corev1.TaintEffect) {
		w.must(w.Infra.Patch(ctx, w.host(w.home), mergePatch(fmt.Sprintf(`{"spec":{"taints":[{"key":"kubevirt.io/drain","effect":%q}]}}`, effect))))
	}
	w.must(w.Mark(ctx, member.VMI))

	taint(corev1.TaintEffectNoSchedule)
	w.Expect(cancel()).To(beRefused(http.StatusBadRequest, "kubevirt.io/drain"))
	taint(corev1.TaintEffectPreferNoSchedule)
	w.Expect(cancel()).To(Succeed())

	w.must(w.Mark(ctx, member.VMI))
	w.must(w.Infra.Delete(ctx, w.host(w.home)))
	w.Expect(cancel()).To(beRefused(http.StatusInternalServerError, "not found"))
}

func TestCancelNeedsBothRights(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm"))
	cancelWith := func(user string, resources ...string) func() error {
		meta := w.infraMeta(w.Name + "-" + user)
		w.must(w.Infra.Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
			{Verbs: []string{"update"}, APIGroups: []string{"subresources.kubevirt.io"}, Resources: resources},
		}}))
		w.must(w.Infra.Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: meta.Name}},
		}))
		config := rest.CopyConfig(shared.Infra.Config)
		config.Impersonate.UserName = meta.Name
		return func() error { return w.cancel(config, "virtualmachines", member.VMI, cancelBody(w.home)) }
	}

	w.Eventually(cancelWith("old", "virtualmachines/evacuate")).Should(beRefused(http.StatusUnauthorized, "cannot update evacuate/cancel"))
	w.Expect(cancelWith("new", "virtualmachines/evacuate/cancel")()).To(beRefused(http.StatusForbidden, `"virtualmachines/evacuate"`))
	w.Eventually(cancelWith("both", "virtualmachines/evacuate", "virtualmachines/evacuate/cancel")).Should(Succeed())
}

func TestKubeVirtOptions(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	old, err := lab.Start(ctx, lab.Options{
		KubeVirt: kubevirt.Options{
			NoEvacuateCancel: true, DefaultEvictionStrategy: kubevirtv1.EvictionStrategyExternal,
			Migrations: kubevirtv1.MigrationConfiguration{ParallelMigrationsPerCluster: new(uint32(0))},
		},
	})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(old.Stop)
	// No guest joins, so any cluster will do as the user cluster.
	infraOnly, err := fixture.Connect(fixture.Options{
		InfraKubeconfig: old.Infra.Kubeconfig, InfraNamespace: metav1.NamespaceDefault, UserKubeconfig: old.Infra.Kubeconfig,
	})
	g.Expect(err).NotTo(HaveOccurred())
	w := newWorldAt(t, infraOnly)

	vmi := &kubevirtv1.VirtualMachineInstance{ObjectMeta: w.infraMeta("no-strategy")}
	vmi.Annotations = map[string]string{knob.Migratable: "true"}
	w.must(w.Infra.Create(ctx, vmi))
	w.Expect(vmi.Spec.EvictionStrategy).To(HaveValue(Equal(kubevirtv1.EvictionStrategyExternal)))
	w.Eventually(latest(w, w.Infra, vmi)).Should(HaveField("Status.Phase", kubevirtv1.Running))

	w.must(w.Mark(ctx, vmi.Name))
	host := w.vmi(vmi.Name).Status.EvacuationNodeName
	w.Expect(w.cancel(old.Infra.Config, "virtualmachineinstances", vmi.Name, cancelBody(host))).To(beRefused(http.StatusNotFound, ""))
	migration := w.migrate(vmi.Name)
	w.Consistently(latest(w, w.Infra, vmi)).ShouldNot(haveCondition("EvictionRequested", corev1.ConditionTrue))

	w.awaitPhase(migration, kubevirtv1.MigrationPending)
	w.Consistently(latest(w, w.Infra, migration)).Should(HaveField("Status.Phase", kubevirtv1.MigrationPending), "the cluster's limit is 0")
	w.must(w.Infra.Patch(ctx, &kubevirtv1.KubeVirt{ObjectMeta: metav1.ObjectMeta{Namespace: "kubevirt", Name: "kubevirt"}},
		mergePatch(`{"spec":{"configuration":{"migrations":null}}}`)))
	w.awaitPhase(migration, kubevirtv1.MigrationSucceeded)
}
