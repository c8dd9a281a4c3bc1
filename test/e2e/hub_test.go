package e2e

import (
	"context"
	"flag"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/evacuator/evacuator/test/harness"
)

var throughHub = flag.Bool("hub", false, "evacuate through a hub wherever a scenario is not about the manager's own kubeconfigs")

var hubKubeconfig = sync.OnceValues(func() (harness.Kubeconfig, error) {
	return harness.SetupHub(context.Background(), logDir, harness.Kubeconfig(theLab.Infra.Kubeconfig), "restart")
})

// startHub starts a hub whose shard is this tenant alone, and returns once the tenant is served.
func (t *tenant) startHub(ctx context.Context, logFile string, flags ...string) (*harness.Manager, error) {
	kubeconfig, err := hubKubeconfig()
	if err != nil {
		return nil, err
	}
	// The hub uses the manager's service account, to which this adds the rights that a hub needs.
	if err := t.userAdmin().Apply(ctx, "config/onboarding"); err != nil {
		return nil, err
	}
	if err := t.infraAdmin().PutSecret(ctx, t.InfraNamespace, t.ClusterName, t.credentials.User); err != nil {
		return nil, err
	}
	// The hub copies this value into the status, which shows that the status is not an earlier hub's.
	request := "start-" + rand.String(5)
	manifest := fmt.Sprintf(`{apiVersion: evacuator.dev/v1alpha1, kind: UserCluster, spec: {kubeconfigSecretRef: {name: %[1]s}},
		metadata: {name: %[1]s, namespace: %[2]s, labels: {tenant: %[1]s}, annotations: {reconcile.fluxcd.io/requestedAt: %[3]s}}}`, t.ClusterName, t.InfraNamespace, request)
	if _, err := t.infraAdmin().KubectlWithInput(ctx, "---\n"+manifest, "apply", "--filename=-"); err != nil {
		return nil, err
	}
	hub, err := harness.StartHub(ctx, harness.HubOptions{
		Kubeconfig: kubeconfig, LogFile: logFile, Flags: append([]string{"--log-debug", "--watch-label-selector=tenant=" + t.ClusterName}, flags...),
	})
	if err != nil {
		return nil, err
	}
	for _, condition := range []string{"jsonpath={.status.lastHandledReconcileAt}=" + request, "condition=Ready"} {
		if _, err := t.infraAdmin().Kubectl(ctx, "wait", "--for="+condition, "--timeout="+waitTimeout.String(), "--namespace", t.InfraNamespace, "usercluster/"+t.ClusterName); err != nil {
			hub.Kill()
			return nil, err
		}
	}
	return hub, nil
}

// startOperator starts a manager with every right, or under -hub a hub.
func (s *scene) startOperator(flags ...string) *harness.Manager {
	s.t.Helper()
	if !*throughHub {
		return s.startManager(s.tenant.credentials, flags...)
	}
	hub, err := s.tenant.startHub(s.ctx, s.file("-hub.log"), flags...)
	s.must(err)
	s.t.Cleanup(func() {
		hub.Stop()
		s.must(checkLog(hub.Log(), s.tenant.credentials, forbidden))
	})
	return hub
}
