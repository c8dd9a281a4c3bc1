package monitoring

import (
	"io"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func TestRevokedRightsShowInTheProbeTheMetricsAndTheVMI(t *testing.T) {
	s := startScene(t)
	g, ctx := NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	vmis := s.addPool(s.scenario.Pool("workers"), 2)
	readyz := func() (string, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.manager.HealthAddress+"/readyz", nil)
		g.Expect(err).NotTo(HaveOccurred())
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
	markIsAnsweredWithRightsMissing := func(vmi string) {
		t.Helper()
		g.Expect(s.site.Mark(ctx, vmi)).To(Succeed())
		g.Eventually(func() (string, error) {
			return s.infra.Kubectl(ctx, "get", "vmi", vmi, "--namespace", s.site.InfraNamespace, "--output=jsonpath={.metadata.annotations}")
		}).Should(ContainSubstring("RightsMissing"), s.manager.Log)
		g.Eventually(readyz).Should(ContainSubstring("RightsMissing: rights are missing in the user cluster"))
		g.Expect(s.manager.Metrics(ctx)).To(And(ContainSubstring("evacuator_rights_missing 1"), ContainSubstring(`evacuator_cluster_reachable{role="user"} 1`)))
	}

	_, err := s.user.Kubectl(ctx, "delete", "clusterrolebinding", "evacuator")
	g.Expect(err).NotTo(HaveOccurred())
	markIsAnsweredWithRightsMissing(vmis[0])

	// A new kubeconfig stops the controllers, as a lost lease would, and they cannot start again.
	g.Expect(s.credentials.User.WriteEdited(s.credentials.User, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { cluster.DisableCompression = true })).To(Succeed())
	g.Eventually(s.manager.Log).Should(ContainSubstring("Cannot run; retrying"))
	markIsAnsweredWithRightsMissing(vmis[1])

	g.Expect(s.user.Apply(ctx, "config/rbac")).To(Succeed())
	g.Expect(s.manager.WaitReady(ctx)).To(Succeed())
	g.Eventually(s.manager.Metrics).WithArguments(ctx).Should(And(
		ContainSubstring("evacuator_rights_missing 0"), ContainSubstring(`evacuator_evacuations_finished_total{outcome="Deleted"} 2`),
	), s.manager.Log)
}
