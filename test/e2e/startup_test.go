package e2e

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/process"
)

func runManager(ctx context.Context, args ...string) (string, error) {
	path, err := harness.Binary(ctx, "manager")
	if err != nil {
		return "", err
	}
	out, err := process.Command(ctx, path, args...).CombinedOutput()
	return string(out), err
}

// edited returns the path of a changed copy of a kubeconfig.
func (s *scene) edited(original harness.Kubeconfig, edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) harness.Kubeconfig {
	s.t.Helper()
	changed := harness.Kubeconfig(s.file(".kubeconfig"))
	s.must(original.WriteEdited(changed, edit))
	return changed
}

func TestVersion(t *testing.T) {
	t.Parallel()
	NewWithT(t).Expect(runManager(t.Context(), "--version")).To(MatchRegexp(`^evacuator \S+\n$`))
}

func TestAConfigurationErrorIsReportedInOneLine(t *testing.T) {
	s := sharedScene(t)
	user, infra := s.tenant.credentials.User, s.tenant.credentials.Infra

	unrelatedCA, _, err := cert.GenerateSelfSignedCertKey("unrelated", nil, nil)
	s.must(err)
	wrongCA := func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		cluster.CertificateAuthorityData = unrelatedCA
	}
	badToken := func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Token = "an-expired-secret" }
	noRights := harness.Kubeconfig(s.file(".kubeconfig"))
	s.must(s.tenant.userAdmin().WriteAccountKubeconfig(s.ctx, "default", "default", noRights))
	malformed := harness.Kubeconfig(s.file(".kubeconfig"))
	s.must(os.WriteFile(string(malformed), []byte("users: [{user: {token: "+tokenOf(infra)), 0o600))

	for name, test := range map[string]struct {
		user, infra harness.Kubeconfig
		flag        string
		exitCode    int
		says        string
	}{
		"our CRD is missing":       {infra, infra, "", 1, `user cluster: the CRD evacuations.evacuator.dev is missing; .*config/crd`},
		"KubeVirt is missing":      {user, user, "", 1, `infra cluster: the CRD virtualmachineinstances.kubevirt.io is missing; .*--infra-kubeconfig`},
		"a user right is missing":  {noRights, infra, "", 1, `user cluster: this identity may not .*evacuations.*; .*config/rbac`},
		"an infra right is absent": {user, infra, "--infra-namespace=default", 1, `infra cluster: this identity may not .*virtualmachineinstances.*; .*--infra-namespace`},
		"wrong user CA":            {s.edited(user, wrongCA), infra, "", 1, `user cluster: the certificate .* is not trusted.*; .*certificate-authority`},
		"wrong infra CA":           {user, s.edited(infra, wrongCA), "", 1, `infra cluster: the certificate .* is not trusted.*; .*certificate-authority`},
		"bad user token":           {s.edited(user, badToken), infra, "", 1, `user cluster: .* does not accept .*; renew`},
		"bad infra token":          {user, s.edited(infra, badToken), "", 1, `infra cluster: .* does not accept .*; renew`},
		"no such kubeconfig":       {user, infra + ".typo", "", 1, `infra cluster: .*\.typo.*; .*--infra-kubeconfig`},
		"malformed kubeconfig":     {user, malformed, "", 1, `infra cluster: .*kubeconfig.*; `},
		"unknown flag":             {user, infra, "--dryrun", 2, `.*-dryrun.*--help`},
		"unknown flag value":       {user, infra, "--log-format=xml", 2, `.*"xml".*log-format.*JSON`},
	} {
		t.Run(name, func(t *testing.T) {
			newScene(t, s.tenant).expectExit(harness.Credentials{User: test.user, Infra: test.infra}, test.flag, test.exitCode, test.says)
		})
	}
}

var debugLine = regexp.MustCompile(`(?m)^\{"level":"debug".*\n`)

// expectExit runs a manager, which must exit with one line, apart from its debug log, that begins as the pattern says.
func (s *scene) expectExit(credentials harness.Credentials, flags string, exitCode int, pattern string) {
	s.t.Helper()
	manager := s.launchManager(credentials, strings.Fields(flags)...)
	s.Eventually(manager.Exited()).Should(BeClosed())
	s.Expect(manager.Wait(s.ctx)).To(HaveField("ExitCode()", exitCode))
	s.Expect(debugLine.ReplaceAllString(manager.Log(), "")).To(MatchRegexp(`^evacuator: ` + pattern + `.*\n$`))
}
