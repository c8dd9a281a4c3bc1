package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/evacuator/evacuator/test/harness"
)

// forbidden is in the log when the manager tries what its roles do not allow.
const forbidden = "is forbidden"

// serviceAccountToken finds tokens that are in no kubeconfig any more.
var serviceAccountToken = regexp.MustCompile(`eyJ[\w-]+\.eyJ[\w-]+`)

// file returns a new path among the logs.
func (s *scene) file(suffix string) string {
	return filepath.Join(logDir, s.Name+"-"+rand.String(4)+suffix)
}

// launchManager logs at the debug level, and checks the log when the scenario ends.
func (s *scene) launchManager(credentials harness.Credentials, flags ...string) *harness.Manager {
	s.t.Helper()
	manager, err := harness.LaunchManager(s.ctx, harness.ManagerOptions{
		Credentials: credentials,
		Flags:       append([]string{"--log-debug"}, flags...),
		LogFile:     s.file("-manager.log"),
	})
	s.must(err)
	s.t.Cleanup(func() {
		manager.Stop()
		if err := checkLog(manager.Log(), credentials); err != nil {
			s.t.Error(err)
		}
	})
	return manager
}

func (s *scene) startManager(credentials harness.Credentials, flags ...string) *harness.Manager {
	s.t.Helper()
	manager := s.launchManager(credentials, flags...)
	s.must(manager.WaitReady(s.ctx))
	s.t.Cleanup(func() { s.Expect(checkLog(manager.Log(), credentials, forbidden)).To(Succeed()) })
	return manager
}

// withInfraAccount returns the tenant's credentials with another identity in the infra cluster.
func (s *scene) withInfraAccount(account, features string) harness.Credentials {
	s.t.Helper()
	credentials := harness.Credentials{User: s.tenant.credentials.User, Infra: harness.Kubeconfig(s.file(".kubeconfig"))}
	access := harness.InfraAccess{Namespace: s.InfraNamespace, Account: s.Name + "-" + account, Features: features}
	s.must(s.tenant.infraAdmin().CreateInfraKubeconfig(s.ctx, access, credentials.Infra))
	return credentials
}

func tokenOf(kubeconfig harness.Kubeconfig) string {
	if kubeconfig == "" {
		return ""
	}
	config, err := clientcmd.BuildConfigFromFlags("", string(kubeconfig))
	if err != nil {
		return "" // Some scenarios break the file on purpose.
	}
	return config.BearerToken
}

// checkLog fails for a credential, a stack trace, or any of the unwanted texts.
func checkLog(log string, credentials harness.Credentials, unwanted ...string) error {
	for _, token := range []string{tokenOf(credentials.User), tokenOf(credentials.Infra), tokenOf(credentials.Management)} {
		if token != "" && strings.Contains(log, token) || serviceAccountToken.MatchString(log) {
			return errors.New("the manager logged a token")
		}
	}
	for line := range strings.Lines(log) {
		for _, text := range append(unwanted, "goroutine ", "panic") {
			// A request that was made as a hook's service account says nothing about the manager's roles.
			if strings.Contains(line, text) && !strings.Contains(line, "system:serviceaccount:"+hookNamespace+":") {
				return fmt.Errorf("the manager logged %q: %s", text, line)
			}
		}
	}
	return nil
}
