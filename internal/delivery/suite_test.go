package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	gomegatypes "github.com/onsi/gomega/types"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/internal/delivery"
	"github.com/evacuator/evacuator/internal/delivery/auth"
	pb "github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
	"github.com/evacuator/evacuator/test/lab/pki"
	"github.com/evacuator/evacuator/test/lab/workagent/protocol"
)

const patience = time.Minute

var (
	infra   *controlplane.Cluster
	admin   client.Client
	workCRD *apiextensionsv1.CustomResourceDefinition
)

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(patience)
	if err := run(context.Background(), m); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, m *testing.M) (err error) {
	if infra, err = controlplane.Start(ctx, controlplane.Options{Name: "infra"}); err != nil {
		return err
	}
	defer infra.Stop()
	if workCRD, err = harness.ManifestWorkCRD(ctx); err != nil {
		return err
	}
	kubectl := harness.Kubeconfig(infra.Kubeconfig)
	if err := errors.Join(
		crds.Install(ctx, infra.Config, workCRD), workv1.Install(scheme.Scheme), apiextensionsv1.AddToScheme(scheme.Scheme),
		kubectl.Apply(ctx, "config/rbac/hub/work-service.yaml"), kubectl.Apply(ctx, "config/rbac/work-subscriber/role.yaml"),
	); err != nil {
		return err
	}
	if admin, err = client.New(infra.Config, client.Options{}); err != nil {
		return err
	}
	m.Run()
	return nil
}

// hub is a service under its shipped role, with a clock that stands still.
type hub struct {
	*WithT
	t       *testing.T
	ctx     context.Context
	options delivery.Options
	ca      *pki.Pair
	clock   *clocktesting.FakeClock
	log     *gbytes.Buffer
	service *delivery.Service
	stop    func()
}

type middleware func(*http.Request, http.RoundTripper) (*http.Response, error)

type intercepted struct {
	middleware
	next http.RoundTripper
}

func (i intercepted) RoundTrip(request *http.Request) (*http.Response, error) {
	return i.middleware(request, i.next)
}

func startHub(t *testing.T, between ...middleware) *hub {
	h := launchHub(t, between...)
	h.awaitWatch()
	return h
}

func launchHub(t *testing.T, between ...middleware) *hub {
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	h := &hub{WithT: NewWithT(t), t: t, ctx: ctx, ca: pki.NewCA(), clock: clocktesting.NewFakeClock(time.Now()), log: gbytes.NewBuffer()}
	server, ca := filepath.Join(t.TempDir(), "tls"), filepath.Join(t.TempDir(), "ca")
	h.Expect(errors.Join(h.ca.Server().Write(server), h.ca.Write(ca))).To(Succeed())
	h.options = delivery.Options{
		Address: "127.0.0.1:0", Files: auth.Files{Cert: server + ".crt", Key: server + ".key", ClientCA: ca + ".crt"},
		Registry: prometheus.NewRegistry(), Clock: h.clock,
		Log: funcr.New(func(_, line string) { _, _ = fmt.Fprintln(h.log, line) }, funcr.Options{Verbosity: 1}),
	}
	h.start(between...)
	t.Cleanup(func() {
		if h.stop(); t.Failed() {
			t.Logf("The service's log:\n%s", h.log.Contents())
		}
	})
	return h
}

func (h *hub) start(between ...middleware) {
	config := rest.CopyConfig(infra.Config)
	config.Impersonate.UserName = "system:serviceaccount:evacuator-system:evacuator-hub"
	for _, each := range between {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return intercepted{each, next} })
	}
	listener, err := new(net.ListenConfig).Listen(h.ctx, "tcp", h.options.Address)
	h.Expect(err).NotTo(HaveOccurred())
	h.options.Address = listener.Addr().String()
	h.service, err = delivery.New(config, h.options)
	h.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(h.ctx)
	ended := make(chan error, 1)
	go func() { ended <- h.service.Serve(ctx, listener) }()
	h.stop = sync.OnceFunc(func() {
		cancel()
		h.Eventually(ended).Should(Receive(Succeed()))
	})
}

func (h *hub) restart() {
	h.stop()
	h.start()
	h.awaitWatch()
}

// awaitWatch is needed because a work that is older than the watch waits for a resync or a heartbeat.
func (h *hub) awaitWatch() {
	h.Eventually(h.service.WatchStarted()).Should(BeClosed())
}

// cluster is a namespace, whose service account "agent" has the agents' role.
type cluster struct {
	*hub
	name, token string
	binding     *rbacv1.RoleBinding
}

func (h *hub) addCluster() *cluster {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "cluster-"}}
	h.Expect(admin.Create(h.ctx, namespace)).To(Succeed())
	account, token := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "agent"}}, &authenticationv1.TokenRequest{}
	h.Expect(admin.Create(h.ctx, account)).To(Succeed())
	h.Expect(admin.SubResource("token").Create(h.ctx, account, token)).To(Succeed())
	c := &cluster{hub: h, name: namespace.Name, token: token.Status.Token, binding: &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "agent"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "evacuator-work-subscriber"},
		Subjects: []rbacv1.Subject{
			{Kind: rbacv1.ServiceAccountKind, Namespace: namespace.Name, Name: "agent"},
			{Kind: rbacv1.UserKind, Name: "user-of-" + namespace.Name}, {Kind: rbacv1.GroupKind, Name: "group-of-" + namespace.Name},
		},
	}}
	h.Expect(admin.Create(h.ctx, c.binding)).To(Succeed())
	c.awaitRight("user-of-"+c.name, "list", true)
	return c
}

// awaitRight waits for the API server's own cache of roles.
func (c *cluster) awaitRight(user, verb string, want bool) {
	c.Eventually(func() (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: c.name, Verb: verb, Group: workv1.GroupName, Resource: "manifestworks"},
		}}
		err := admin.Create(c.ctx, review)
		return review.Status.Allowed, err
	}).Should(Equal(want))
}

func workload(content string) workv1.ManifestsTemplate {
	manifest := fmt.Sprintf(`{"apiVersion":"v1","data":{"key":%q},"kind":"ConfigMap","metadata":{"name":"m","namespace":"default"}}`, content)
	return workv1.ManifestsTemplate{Manifests: []workv1.Manifest{{RawExtension: runtime.RawExtension{Raw: []byte(manifest)}}}}
}

func (c *cluster) create(name string, finalizers ...string) *workv1.ManifestWork {
	work := &workv1.ManifestWork{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: name, Finalizers: finalizers}, Spec: workv1.ManifestWorkSpec{Workload: workload("")},
	}
	c.Expect(admin.Create(c.ctx, work)).To(Succeed())
	return work
}

// madeUp returns a work that does not exist.
func (c *cluster) madeUp() *workv1.ManifestWork {
	return &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: "w", UID: "made-up", Generation: 1}}
}

func (c *cluster) read(work *workv1.ManifestWork) *workv1.ManifestWork {
	stored := &workv1.ManifestWork{}
	c.Expect(admin.Get(c.ctx, client.ObjectKeyFromObject(work), stored)).To(Succeed())
	return stored
}

func (c *cluster) patch(work *workv1.ManifestWork, patch string) {
	c.Expect(admin.Patch(c.ctx, work, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

func (c *cluster) rewrite(work *workv1.ManifestWork, content string) {
	c.patch(work, fmt.Sprintf(`{"spec":{"workload":{"manifests":[%s]}}}`, workload(content).Manifests[0].Raw))
}

// agent makes an agent's calls one by one.
type agent struct {
	*cluster
	service pb.CloudEventServiceClient
	hangUp  func() error
	stream  grpc.ServerStreamingClient[pb.CloudEvent]
}

func (c *cluster) dial(access protocol.Access, options ...grpc.DialOption) *agent {
	access.Address, access.CA = c.options.Address, c.ca
	connection, err := access.Dial(options...)
	c.Expect(err).NotTo(HaveOccurred())
	c.t.Cleanup(func() { _ = connection.Close() })
	return &agent{cluster: c, service: pb.NewCloudEventServiceClient(connection), hangUp: connection.Close}
}

func (c *cluster) connect(options ...grpc.DialOption) *agent {
	a := c.dial(protocol.Access{Token: c.token}, options...)
	c.Expect(a.subscribe()).To(Succeed())
	return a
}

func (a *agent) subscribe() (err error) {
	a.stream, err = protocol.Subscribe(a.ctx, a.service, a.name)
	return err
}

func (a *agent) publish(event *pb.CloudEvent) error {
	_, err := a.service.Publish(a.ctx, &pb.PublishRequest{Event: event})
	return err
}

func (a *agent) resync(held ...*workv1.ManifestWork) error {
	return a.publish(protocol.ResyncEvent(a.name, held...))
}

func (a *agent) report(work *workv1.ManifestWork, condition string) error {
	work = work.DeepCopy()
	work.Status.Conditions = []metav1.Condition{{Type: condition, Status: metav1.ConditionTrue, Reason: "Reported", LastTransitionTime: metav1.Unix(1e9, 0)}}
	return a.publish(protocol.StatusEvent(work))
}

// next describes the next event, as in "spec.update_request w@2 deleting".
func (a *agent) next() string {
	a.t.Helper()
	event, err := a.stream.Recv()
	a.Expect(err).NotTo(HaveOccurred())
	action := strings.TrimPrefix(event.GetType(), protocol.Bundles+".")
	switch action {
	case protocol.Heartbeat:
		return "heartbeat"
	case "status.resync_request":
		uids, err := protocol.DecodeInquiry(event)
		a.Expect(err).NotTo(HaveOccurred())
		return fmt.Sprint("inquiry ", uids)
	}
	work, err := protocol.DecodeWork(event)
	a.Expect(err).NotTo(HaveOccurred())
	a.Expect(work.Namespace).To(Equal(a.name))
	description := fmt.Sprintf("%s %s@%d", action, work.Name, work.Generation)
	if work.DeletionTimestamp != nil {
		description += " deleting"
	}
	return description
}

func (a *agent) expect(events ...string) {
	a.t.Helper()
	for _, want := range events {
		a.Expect(a.next()).To(Equal(want))
	}
}

// expectNothingElse needs no timer: anything pending is sent before a work that is made now and sorts last.
func (a *agent) expectNothingElse() {
	a.t.Helper()
	marker := a.create("z")
	a.expect("spec.create_request z@1")
	a.Expect(admin.Delete(a.ctx, marker)).To(Succeed())
	a.expect("spec.delete_request z@1 deleting")
}

func beRefused(code codes.Code, pattern string) gomegatypes.GomegaMatcher {
	return And(WithTransform(status.Code, Equal(code)), MatchError(MatchRegexp(pattern)))
}
