// Package work tests delivery and the work service together: the built hub under
// its shipped roles, a simulated work agent, and no kubeconfig of the user cluster.
package work

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/testr"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/pki"
	"github.com/evacuator/evacuator/test/lab/workagent"
	"github.com/evacuator/evacuator/test/lab/workagent/protocol"
)

const (
	clusterName = "edge"
	namespace   = "cluster-edge"
	image       = "example.com/evacuator:v1"
)

type scene struct {
	*WithT
	*fixture.Site
	t                     *testing.T
	dir                   string
	infraAdmin, userAdmin harness.Kubeconfig
	hub                   *harness.Manager
	agent                 *workagent.Agent
	// disconnect returns once the agent is offline.
	disconnect func()
}

func newScene(t *testing.T) *scene {
	s := &scene{WithT: NewWithT(t), t: t, dir: t.TempDir(), disconnect: func() {}}
	s.SetDefaultEventuallyTimeout(time.Minute)
	s.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	ctx := t.Context()
	workCRD, err := harness.ManifestWorkCRD(ctx)
	s.must(err)
	l, err := lab.Start(ctx, lab.Options{
		CRDs: []*apiextensionsv1.CustomResourceDefinition{workCRD}, Tenants: []lab.TenantOptions{{Name: clusterName, NoMachines: true}},
	})
	s.must(err)
	t.Cleanup(l.Stop)
	s.infraAdmin, s.userAdmin = harness.Kubeconfig(l.Infra.Kubeconfig), harness.Kubeconfig(l.Tenants[0].Kubeconfig)
	s.Site, err = fixture.Connect(fixture.Options{
		InfraKubeconfig: l.Infra.Kubeconfig, InfraNamespace: namespace, UserKubeconfig: l.Tenants[0].Kubeconfig, ClusterName: clusterName,
	})
	s.must(err)
	s.must(v1alpha1.AddToScheme(s.Infra.Scheme()))

	ca := pki.NewCA()
	s.startHub(ca)
	s.addAgent(ca)
	return s
}

func (s *scene) startHub(ca *pki.Pair) {
	keys := filepath.Join(s.dir, "tls")
	kubeconfig, err := harness.SetupHub(s.t.Context(), s.dir, s.infraAdmin, "delivery", "work-service")
	s.must(errors.Join(err, ca.Server().Write(keys)))
	s.hub, err = harness.StartHub(s.t.Context(), harness.HubOptions{Kubeconfig: kubeconfig, LogFile: filepath.Join(s.dir, "hub.log"), Flags: []string{
		"--manager-image=" + image, "--log-debug",
		"--work-listen-address=127.0.0.1:0", "--work-tls-cert-file=" + keys + ".crt", "--work-tls-key-file=" + keys + ".key",
	}})
	s.must(err)
	s.t.Cleanup(func() {
		if s.hub.Kill(); s.t.Failed() {
			s.t.Logf("The hub's log:\n%s", s.hub.Log())
		}
	})
}

func (s *scene) addAgent(ca *pki.Pair) {
	ctx := s.t.Context()
	s.must(errors.Join(s.infraAdmin.Apply(ctx, "config/rbac/work-subscriber/role.yaml"), s.userAdmin.Apply(ctx, "test/work/testdata/agent.yaml")))
	s.infra("create", "serviceaccount", "work-agent")
	s.infra("create", "rolebinding", "work-agent", "--clusterrole=evacuator-work-subscriber", "--serviceaccount="+namespace+":work-agent")
	token := s.infra("create", "token", "work-agent")

	kubeconfig := filepath.Join(s.dir, "agent.kubeconfig")
	s.must(s.userAdmin.WriteAccountKubeconfig(ctx, "default", "work-agent", harness.Kubeconfig(kubeconfig)))
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	s.must(err)
	config.QPS = -1
	user, err := client.New(config, client.Options{})
	s.must(err)

	serving := regexp.MustCompile(`"Serving ManifestWorks".*"address":"([^"]+)"`)
	s.Eventually(s.hub.Log).Should(Satisfy(serving.MatchString))
	access := protocol.Access{Address: serving.FindStringSubmatch(s.hub.Log())[1], CA: ca, Token: token}
	s.agent = workagent.New(access, namespace, user, testr.New(s.t))
	s.t.Cleanup(func() { s.disconnect() })
}

func (s *scene) connect() {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := s.agent.Run(ctx); ctx.Err() == nil {
			s.t.Errorf("The agent lost its connection: %v", err)
		}
	})
	s.disconnect = func() { cancel(); running.Wait() }
}

// runDeliveredManager does what a kubelet would: the built program, with the pod's arguments, environment, account and Secret.
func (s *scene) runDeliveredManager() *harness.Manager {
	ctx := s.t.Context()
	credentials := harness.Credentials{User: harness.Kubeconfig(filepath.Join(s.dir, "pod.kubeconfig")), Infra: harness.Kubeconfig(filepath.Join(s.dir, "infra.kubeconfig"))}
	s.must(s.userAdmin.WriteAccountKubeconfig(ctx, harness.Namespace, s.pod("{.serviceAccountName}"), credentials.User))
	mounted := s.user("get", "secret", s.pod("{.volumes[0].secret.secretName}"), "--output=go-template={{.data.kubeconfig | base64decode}}")
	s.must(os.WriteFile(string(credentials.Infra), []byte(mounted), 0o600))
	var flags []string
	for flag := range strings.FieldsSeq(s.pod("{.containers[0].args[*]}")) {
		if !strings.Contains(flag, "-listen-address=") && !strings.HasPrefix(flag, "--infra-kubeconfig=") {
			flags = append(flags, flag)
		}
	}
	s.t.Setenv(v1alpha1.WindDownVariable, s.pod(`{.containers[0].env[?(@.name=="`+v1alpha1.WindDownVariable+`")].value}`))
	manager, err := harness.StartManager(ctx, harness.ManagerOptions{Credentials: credentials, Flags: flags, LogFile: filepath.Join(s.dir, "manager.log")})
	s.must(err)
	s.t.Cleanup(manager.Kill)
	return manager
}

// pod reads a field of the delivered Deployment's pod spec.
func (s *scene) pod(path string) string {
	return s.user("get", "deployment", "evacuator", "--output=jsonpath={.spec.template.spec"+path[1:])
}

func (s *scene) must(err error) {
	s.t.Helper()
	s.Expect(err).NotTo(HaveOccurred())
}

func (s *scene) infra(args ...string) string {
	return s.kubectl(s.infraAdmin, "", append(args, "--namespace", namespace)...)
}
func (s *scene) user(args ...string) string {
	return s.kubectl(s.userAdmin, "", append(args, "--namespace", harness.Namespace)...)
}

func (s *scene) apply(to harness.Kubeconfig, manifest string) {
	s.kubectl(to, manifest, "apply", "--filename=-")
}

func (s *scene) kubectl(cluster harness.Kubeconfig, input string, args ...string) string {
	s.t.Helper()
	out, err := cluster.KubectlWithInput(s.t.Context(), input, args...)
	s.must(err)
	return strings.TrimSpace(out)
}

func (s *scene) patchCluster(spec string) {
	s.infra("patch", "usercluster", clusterName, "--type=merge", "--patch=spec: "+spec)
}

// ready is the Ready condition of the current generation, as "Status Reason: message".
func (s *scene) ready() (string, error) {
	cluster := &v1alpha1.UserCluster{}
	err := s.Infra.Get(s.t.Context(), client.ObjectKey{Namespace: namespace, Name: clusterName}, cluster)
	ready := meta.FindStatusCondition(cluster.Status.Conditions, "Ready")
	if ready == nil || ready.ObservedGeneration != cluster.Generation {
		return "", err
	}
	return string(ready.Status) + " " + ready.Reason + ": " + ready.Message, nil
}

func (s *scene) awaitReady(prefix string) {
	s.t.Helper()
	s.Eventually(s.ready).Should(HavePrefix(prefix))
}

// policies lists each policy with its priority, as "name=priority".
func (s *scene) policies() []string {
	return strings.Fields(s.user("get", "evacuationpolicies", "--output=go-template={{range .items}}{{.metadata.name}}={{or .spec.priority 0}} {{end}}"))
}
