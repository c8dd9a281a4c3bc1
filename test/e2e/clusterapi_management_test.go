package e2e

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/clusterapi"
)

func TestClusterAPIAConfigurationErrorIsReportedInOneLine(t *testing.T) {
	s := sharedScene(t)
	good := s.tenant.credentials
	s.must(s.Management.Create(s.ctx, &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Managed.Namespace, Name: "elsewhere"},
		Spec: clusterv1.ClusterSpec{Paused: new(true), InfrastructureRef: clusterv1.ContractVersionedObjectReference{
			// The kind must be installed, or no Cluster could be served as v1beta1 any more.
			APIGroup: clusterapi.ControlPlaneKind.Group, Kind: clusterapi.ControlPlaneKind.Kind, Name: "elsewhere",
		}},
	}))
	withoutLease := s.withInfraAccount("no-lease", harness.AllFeatures).Infra
	badToken := s.edited(good.Management, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Token = "an-expired-secret" })

	// A dry run needs no right to the Lease, which names one Cluster.
	for name, test := range map[string]struct {
		infra, management harness.Kubeconfig
		flags, says       string
	}{
		"Cluster API is missing": {good.Infra, good.Infra, "", `management cluster: it has no CRDs of Cluster API.*; .*--management-kubeconfig`},
		"no such Cluster":        {good.Infra, good.Management, "--dry-run --cluster-name=typo", `management cluster: namespace managed-shared has no Cluster typo; .*--cluster-name`},
		"not on KubeVirt":        {good.Infra, good.Management, "--dry-run --cluster-name=elsewhere", `management cluster: Cluster managed-shared/elsewhere is not on KubeVirt; `},
		"wrong namespace":        {good.Infra, good.Management, "--management-namespace=default", `management cluster: this identity may not .*clusters.*; .*--management-namespace`},
		"bad token":              {good.Infra, badToken, "", `management cluster: .* does not accept .*; renew`},
		"no such kubeconfig":     {good.Infra, good.Management + ".typo", "", `management cluster: .*\.typo.*; .*--management-kubeconfig`},
		"no right to the Lease":  {withoutLease, good.Management, "", `infra cluster: this identity may not .*leases.*; .*--cluster-api shared`},
	} {
		t.Run(name, func(t *testing.T) {
			credentials := good
			credentials.Infra, credentials.Management = test.infra, test.management
			newScene(t, s.tenant).expectExit(credentials, test.flags, 1, test.says)
		})
	}
}

func TestClusterAPIHyperShiftWithOnlyV1beta1(t *testing.T) {
	s := ownScene(t, hosted)
	view, err := theLab.Management.OnlyV1beta1(s.ctx)
	s.must(err)
	credentials := s.tenant.credentials
	credentials.Management = s.edited(credentials.Management, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		cluster.Server, cluster.CertificateAuthorityData = view.Config.Host, view.Config.CAData
	})
	s.startManager(credentials)
	inPlace, replaced := s.create(s.Pool("in-place").On(s.host, 1).InPlace()), s.create(s.workers(1, 0))
	members := slices.Concat(inPlace.leaving, replaced.leaving)
	app := s.deploy(inPlace.App("agent"))
	// The rule selects by the very label that Replace removes.
	s.drainRule(app, clusterv1.MachineDrainRuleDrainBehaviorSkip, nil, clusterv1.MachineDrainRuleMachineSelector{Selector: &s.setOf(members[0]).Spec.Selector})
	s.policy(`strategies: [Replace]`)
	generation := s.setOf(members[0]).Generation
	inPlaceReport, replacedReport := s.watch(inPlace, app), s.watch(replaced, nil)

	s.patchManaged(s.cluster(), `{"spec":{"paused":true}}`)
	s.request(members...)
	s.awaitBlockers(members, v1alpha1.ReasonPaused, v1alpha1.ReasonPaused)
	s.patchManaged(s.cluster(), `{"spec":{"paused":false}}`)

	s.awaitEnd(inPlace, v1alpha1.OutcomeReplaced)
	s.awaitEnd(replaced, v1alpha1.OutcomeReplaced)
	for i, report := range []harness.Report{inPlaceReport(), replacedReport()} {
		s.Expect(report).To(And(HaveField("FewestServing", 1), HaveField("DeletedMachines", ConsistOf(members[i].VMI))))
	}
	s.Expect(inPlaceReport().Workloads[app.Name].Evictions).To(BeZero())
	s.Expect(managed[clusterv1.MachineSet](s, inPlace.Name).Generation).To(Equal(generation))
}

func TestClusterAPIAnOutageOfTheManagementClusterLosesNoRequest(t *testing.T) {
	s := ownScene(t, hosted)
	credentials := s.tenant.credentials
	link := s.relayTo(t, &credentials.Management)
	link.cut()
	manager := s.launchManager(credentials)
	s.Eventually(manager.Log).Should(ContainSubstring("management cluster: cannot reach"))
	s.Expect(manager.Probe(s.ctx, "/readyz")).NotTo(Succeed())
	link.restore()
	workers := s.create(s.workers(1, 0))
	s.must(manager.WaitReady(s.ctx))
	lease := client.ObjectKey{Namespace: s.InfraNamespace, Name: "evacuator-" + s.Managed.Name}
	s.Eventually(s.Infra.Get).WithArguments(s.ctx, lease, &coordinationv1.Lease{}).Should(Succeed())

	link.cut()
	s.request(workers.leaving...)
	s.Eventually(manager.Metrics).WithArguments(s.ctx).Should(ContainSubstring(`evacuator_cluster_reachable{role="management"} 0`))
	s.awaitStatusAnnotation(workers.leaving[0], v1alpha1.ReasonManagementUnreachable)

	t.Log("The kubeconfig is replaced by one with another address")
	s.must(s.tenant.credentials.Management.WriteEdited(credentials.Management, func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo) {}))
	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
	s.Expect(manager.Exited()).NotTo(BeClosed())
}

func TestClusterAPIADryRunDoesNotKeepDrainsWaiting(t *testing.T) {
	s := ownScene(t, hosted)
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: s.InfraNamespace, Name: "evacuator-" + s.Managed.Name}}
	s.must(client.IgnoreNotFound(s.Infra.Delete(s.ctx, lease)))
	manager := s.startManager(s.tenant.credentials, "--dry-run")
	workers := s.create(s.workers(1, 0))

	s.request(workers.leaving...)
	s.awaitBlocker(workers.leaving[0], v1alpha1.ReasonDryRun)
	s.Expect(s.Infra.Get(s.ctx, client.ObjectKeyFromObject(lease), lease)).To(MatchError(apierrors.IsNotFound, "IsNotFound"))

	t.Log("The set-up of a second Cluster in the namespace leaves this one's right to its Lease")
	manager.Stop()
	second := harness.Kubeconfig(s.file(".kubeconfig"))
	s.must(s.tenant.infraAdmin().CreateInfraKubeconfig(s.ctx, harness.InfraAccess{Namespace: s.InfraNamespace, Features: harness.AllFeatures, ClusterAPI: "second"}, second))
	s.startManager(s.tenant.credentials)
	s.Eventually(s.Infra.Get).WithArguments(s.ctx, client.ObjectKeyFromObject(lease), lease).Should(Succeed())
	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
}
