package compatibility_test

import (
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
)

// quietPeriod is longer than the manager's longest requeue interval.
const quietPeriod = 11 * time.Second

func TestAManagerWithTheCRDsAndRolesOfTheFirstRelease(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	site, admin, writes := startUpgradedManager(t, "testdata/v0.1")
	g.Expect(admin.ApplyPolicy(ctx, `{apiVersion: evacuator.dev/v1alpha1, kind: EvacuationPolicy, metadata: {name: all}, spec: {strategies: [Replace]}}`)).To(Succeed())

	scenario := site.Scenario("upgraded")
	pool := must(scenario.Pool("workers").On(must(scenario.AddHosts(ctx, 2))[0], 1).Create(ctx))
	shop := must(pool.App("shop").Replicas(3).StartDelay(500 * time.Millisecond).Create(ctx))
	// This one holds the drain, so that there is a time in which the manager has nothing to write.
	wiki := must(pool.App("wiki").MinAvailable(1).Create(ctx))
	member := must(pool.Members(ctx))[0]
	watch := must(harness.Watch(ctx, site.User, harness.Subject{Pods: client.MatchingLabels{fixture.AppLabel: shop.Name}}))
	status := func(g Gomega) v1alpha1.EvacuationStatus {
		var list v1alpha1.EvacuationList
		g.Expect(site.User.List(ctx, &list)).To(Succeed())
		g.Expect(list.Items).To(HaveLen(1))
		return list.Items[0].Status
	}

	g.Expect(site.Mark(ctx, member.VMI)).To(Succeed())

	g.Eventually(shop.Pods).WithArguments(ctx).Should(And(HaveLen(3), HaveEach(And(Satisfy(serves), HaveField("Spec.NodeName", Not(Equal(member.Node)))))))
	g.Eventually(status).Should(HaveField("Blocker", And(Not(BeNil()), HaveField("Reason", v1alpha1.ReasonPDBNeverAllows))))
	g.Expect(meta.FindStatusCondition(status(g).Conditions, v1alpha1.ConditionUnchecked)).To(And(
		Not(BeNil()),
		HaveField("Status", metav1.ConditionTrue),
		HaveField("Reason", v1alpha1.CauseMissingRights),
		HaveField("Message", And(ContainSubstring("Local volumes cannot be seen"), ContainSubstring("persistentvolumes"))),
	))
	g.Eventually(func() ([]corev1.Event, error) {
		var events corev1.EventList
		err := site.User.List(ctx, &events, client.MatchingFields{"reason": v1alpha1.EventOutdatedCRD})
		return events.Items, err
	}).Should(ConsistOf(And(HaveField("Type", corev1.EventTypeWarning), HaveField("Message", ContainSubstring("status.workloads")))))

	// An update that changes nothing leaves no trace in the object, so the requests themselves are counted.
	g.Eventually(writes.within).WithArguments(quietPeriod).WithTimeout(4 * quietPeriod).Should(BeEmpty())

	g.Expect(site.User.Delete(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: fixture.AppNamespace, Name: wiki.BudgetName}})).To(Succeed())
	g.Eventually(status).Should(HaveField("Outcome", v1alpha1.OutcomeReplaced))
	g.Expect(must(watch.Report(ctx)).Workloads[shop.Name]).To(And(HaveField("Evictions", 3), HaveField("FewestReady", 2)))
}

func serves(pod corev1.Pod) bool { return harness.PodServes(&pod) }

// startUpgradedManager runs today's manager in a lab whose user cluster has a release's CRDs and roles.
func startUpgradedManager(t *testing.T, r release) (*fixture.Site, harness.Kubeconfig, *writeLog) {
	ctx, dir := t.Context(), t.TempDir()
	must(harness.Binary(ctx, "manager"))
	l := must(lab.Start(ctx, lab.Options{Tenants: []lab.TenantOptions{{Name: clusterName}}}))
	t.Cleanup(l.Stop)
	user, infra := harness.Kubeconfig(l.Tenants[0].Kubeconfig), harness.Kubeconfig(l.Infra.Kubeconfig)
	check(user.Apply(ctx, "config/manager/namespace.yaml"))
	must(user.Kubectl(ctx, "apply", "--server-side", "--filename", r.path("crds"), "--filename", r.path("roles")))
	must(user.Kubectl(ctx, "wait", "--for=condition=Established", "--timeout=1m", "--filename", r.path("crds")))

	credentials := harness.Credentials{User: harness.Kubeconfig(filepath.Join(dir, "user")), Infra: harness.Kubeconfig(filepath.Join(dir, "infra"))}
	check(user.WriteAccountKubeconfig(ctx, harness.Namespace, harness.ServiceAccount, credentials.User))
	check(infra.CreateInfraKubeconfig(ctx, harness.InfraAccess{Namespace: infraNamespace}, credentials.Infra))
	writes := logWrites(t, credentials.User, l.Tenants[0].Config)
	manager := must(harness.StartManager(ctx, harness.ManagerOptions{Credentials: credentials, LogFile: filepath.Join(dir, "manager.log")}))
	t.Cleanup(func() {
		if manager.Kill(); t.Failed() {
			t.Log(manager.Log())
		}
	})

	site := must(fixture.Connect(fixture.Options{InfraKubeconfig: string(infra), InfraNamespace: infraNamespace, UserKubeconfig: string(user), ClusterName: clusterName}))
	check(v1alpha1.AddToScheme(site.User.Scheme()))
	return site, user, writes
}

// writeLog has a client's writes, but for evictions, which a drain must repeat until they are allowed.
type writeLog struct {
	mu     sync.Mutex
	writes []loggedWrite
}

type loggedWrite struct {
	at      time.Time
	request string
}

// logWrites changes the kubeconfig to lead through a proxy.
func logWrites(t *testing.T, kubeconfig harness.Kubeconfig, server *rest.Config) *writeLog {
	log := &writeLog{}
	interceptAs(t, kubeconfig, kubeconfig, server, log.note)
	return log
}

// interceptAs writes a copy of the kubeconfig that leads through a proxy.
func interceptAs(t *testing.T, kubeconfig, target harness.Kubeconfig, server *rest.Config, intercept proxy.Interceptor) {
	p := must(proxy.Start(proxy.Options{Server: server, Rewrite: func(*proxy.Request) {}, Intercept: intercept}))
	t.Cleanup(p.Close)
	check(kubeconfig.WriteEdited(target, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		*cluster = clientcmdapi.Cluster{Server: p.URL(), CertificateAuthorityData: p.CA()}
	}))
}

func (l *writeLog) note(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
	if request.Writes() && request.Subresource != "eviction" {
		l.mu.Lock()
		l.writes = append(l.writes, loggedWrite{time.Now(), request.String()})
		l.mu.Unlock()
	}
	return forward()
}

// within returns the writes that are younger than the given age.
func (l *writeLog) within(age time.Duration) (requests []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, write := range l.writes {
		if time.Since(write.at) < age {
			requests = append(requests, write.request)
		}
	}
	return requests
}
