package e2e

import (
	"errors"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
)

// revocable returns the infra kubeconfig of a new account with the shipped watch role.
func (s *scene) revocable(name string) (kubeconfig harness.Kubeconfig, revoke func()) {
	s.t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.InfraNamespace, Name: s.Name + "-" + name}}
	binding := &rbacv1.RoleBinding{
		ObjectMeta: account.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "evacuator-watch"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account.Name}},
	}
	s.must(errors.Join(s.Infra.Create(s.ctx, account), s.Infra.Create(s.ctx, binding)))
	kubeconfig = harness.Kubeconfig(s.file(".kubeconfig"))
	s.must(s.tenant.infraAdmin().WriteAccountKubeconfig(s.ctx, account.Namespace, account.Name, kubeconfig))
	// The API server remembers a token for some seconds, so the binding goes too.
	return kubeconfig, func() { s.must(errors.Join(s.Infra.Delete(s.ctx, binding), s.Infra.Delete(s.ctx, account))) }
}

func TestRotatedCredentialsTakeEffect(t *testing.T) {
	s := ownScene(t, withMachines)
	first, revokeFirst := s.revocable("first")
	second, revokeSecond := s.revocable("second")
	third, _ := s.revocable("third")
	manager := s.launchManager(harness.Credentials{User: s.tenant.credentials.User, Infra: first}, "--infra-namespace="+s.InfraNamespace)
	s.must(manager.WaitReady(s.ctx))
	workers := s.create(s.workers(2, 0))

	t.Log("The kubeconfig is replaced by one that names a token file")
	tokenFile := s.file(".token")
	s.must(os.WriteFile(tokenFile, []byte(tokenOf(second)), 0o600))
	s.must(second.WriteEdited(first, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		*user = clientcmdapi.AuthInfo{TokenFile: tokenFile}
	}))
	revokeFirst()
	s.mark(workers.leaving[0])
	s.awaitOutcome(v1alpha1.OutcomeDeleted, workers.leaving[0])

	t.Log("The token file is replaced")
	s.must(os.WriteFile(tokenFile, []byte(tokenOf(third)+"\n"), 0o600))
	revokeSecond()
	s.mark(workers.leaving[1])
	s.awaitOutcome(v1alpha1.OutcomeDeleted, workers.leaving[1])
}

// markDuringOutages marks one VMI while the cluster is down at the manager's start, and one while it is down later.
func (s *scene) markDuringOutages(cluster string, credentials harness.Credentials, stop, start func()) {
	workers := s.create(s.workers(2, 0))
	reachable := func(value string) OmegaMatcher {
		return ContainSubstring(`evacuator_cluster_reachable{role="%s"} %s`, cluster, value)
	}

	stop()
	s.mark(workers.leaving[0])
	manager := s.launchManager(credentials)
	s.Eventually(manager.Log).Should(ContainSubstring(cluster + " cluster: cannot reach"))
	s.Expect(manager.Probe(s.ctx, "/healthz")).To(Succeed())
	s.Expect(manager.Probe(s.ctx, "/readyz")).NotTo(Succeed())
	start()
	s.must(manager.WaitReady(s.ctx))
	s.awaitOutcome(v1alpha1.OutcomeDeleted, workers.leaving[0])
	// A MachineSet controller that loses its watch while it creates a Machine makes more, and then deletes some at random.
	s.must(workers.WaitWhole(s.ctx))

	stop()
	s.mark(workers.leaving[1])
	s.Eventually(manager.Metrics).WithArguments(s.ctx).Should(reachable("0"))
	s.Expect(manager.Probe(s.ctx, "/healthz")).To(Succeed())
	start()
	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
	s.Eventually(manager.Metrics).WithArguments(s.ctx).Should(reachable("1"))
	s.Expect(manager.Exited()).NotTo(BeClosed())
}

func TestAnOutageOfTheUserClusterLosesNoMark(t *testing.T) {
	s := ownScene(t, withMachines)
	server, down := s.tenant.apiServer, false
	start := func() {
		if down {
			s.must(server.StartAPIServer(s.ctx))
		}
		down = false
	}
	t.Cleanup(start)
	s.markDuringOutages("user", s.tenant.credentials, func() { server.StopAPIServer(); down = true }, start)
}

// The infra API server must stay up, to accept the marks and to serve the other scenarios. So this
// test cuts only the manager's connection to it.
func TestAnOutageOfTheInfraClusterLosesNoMark(t *testing.T) {
	s := ownScene(t, withMachines)
	credentials := s.tenant.credentials
	link := s.relayTo(t, &credentials.Infra)
	s.markDuringOutages("infra", credentials, link.cut, link.restore)
}
