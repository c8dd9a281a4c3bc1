package delivery_test

import (
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	pb "github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/test/lab/pki"
	"github.com/evacuator/evacuator/test/lab/workagent/protocol"
)

func TestEveryCallIsChecked(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	c, neighbour := h.addCluster(), h.addCluster()
	work, user := c.create("w"), "user-of-"+c.name
	for name, test := range map[string]struct {
		access protocol.Access
		code   codes.Code
		want   string
	}{
		"token":                       {access: protocol.Access{Token: c.token}},
		"certificate of the user":     {access: protocol.Access{Certificate: h.ca.Client(user)}},
		"certificate of the group":    {access: protocol.Access{Certificate: h.ca.Client("someone", "group-of-"+c.name)}},
		"bad certificate, good token": {access: protocol.Access{Certificate: pki.NewCA().Client(user), Token: c.token}},

		"nothing":             {protocol.Access{}, codes.Unauthenticated, "send a bearer token, or a client certificate"},
		"bad token":           {protocol.Access{Token: "not-a-token"}, codes.Unauthenticated, "does not accept the token"},
		"another CA":          {protocol.Access{Certificate: pki.NewCA().Client(user)}, codes.Unauthenticated, "unknown authority"},
		"serving certificate": {protocol.Access{Certificate: h.ca.Server()}, codes.Unauthenticated, "incompatible key usage"},
		"no common name":      {protocol.Access{Certificate: h.ca.Client("", "group-of-"+c.name)}, codes.Unauthenticated, "no common name"},
		"neighbour's token":   {protocol.Access{Token: neighbour.token}, codes.PermissionDenied, "may not .* in namespace " + c.name},
		"neighbour's certificate": {
			protocol.Access{Certificate: h.ca.Client("user-of-" + neighbour.name)}, codes.PermissionDenied, "bind it to the ClusterRole evacuator-work-subscriber",
		},
	} {
		a, want := c.dial(test.access), Succeed()
		if test.code != codes.OK {
			want = beRefused(test.code, test.want)
		}
		c.Expect([]error{a.subscribe(), a.resync(), a.report(work, "Applied")}).To(HaveEach(want), name)
	}
	c.Expect(string(h.log.Contents())).To(And(
		ContainSubstring("Refused a call"), Not(ContainSubstring(c.token)), Not(ContainSubstring(neighbour.token)), Not(ContainSubstring("not-a-token"))))
}

func TestEachCallNeedsItsOwnRight(t *testing.T) {
	t.Parallel()
	c := startHub(t).addCluster()
	name := metav1.ObjectMeta{Namespace: c.name, Name: "watcher"}
	c.Expect(admin.Create(c.ctx, &rbacv1.Role{
		ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{workv1.GroupName}, Resources: []string{"manifestworks"}, Verbs: []string{"watch", "update"}}},
	})).To(Succeed())
	c.Expect(admin.Create(c.ctx, &rbacv1.RoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name.Name}},
	})).To(Succeed())
	c.awaitRight(name.Name, "watch", true)

	a := c.dial(protocol.Access{Certificate: c.ca.Client(name.Name)})
	c.Expect(a.subscribe()).To(Succeed())
	c.Expect(a.resync()).To(beRefused(codes.PermissionDenied, `"watcher" may not list manifestworks in`))
	c.Expect(a.report(c.madeUp(), "Applied")).To(beRefused(codes.PermissionDenied, `"watcher" may not update manifestworks/status in`))
}

func TestANeighboursUIDLeadsNowhere(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	a, neighbour := h.addCluster().connect(), h.addCluster()
	theirs := neighbour.create("theirs", workv1.ManifestWorkFinalizer)
	fromResync := theirs.DeepCopy()
	fromResync.Generation = 0
	a.Expect(a.resync(fromResync)).To(Succeed())
	a.expect("inquiry [" + string(theirs.UID) + "]")

	event := protocol.StatusEvent(theirs)
	event.Attributes["ce-clustername"], event.BinaryData = protocol.Text(a.name), []byte(`{"conditions":[{"type":"Deleted","status":"True"}]}`)
	a.Expect(a.publish(event)).To(Succeed())
	a.Expect(neighbour.read(theirs).ResourceVersion).To(Equal(theirs.ResourceVersion))
	a.expectNothingElse()
}

func TestASubscriptionNamesOneClusterAndTheWorks(t *testing.T) {
	t.Parallel()
	c := startHub(t).addCluster()
	a := c.dial(protocol.Access{Certificate: c.ca.Client("admin", "system:masters")})
	for want, request := range map[string]*pb.SubscriptionRequest{
		`cluster name "" is not a namespace's name`: {DataType: protocol.Bundles},
		`data type "leases" is not served`:          {DataType: "leases", ClusterName: c.name},
	} {
		stream, err := a.service.Subscribe(c.ctx, request)
		c.Expect(err).NotTo(HaveOccurred())
		c.Expect(stream.Recv()).Error().To(beRefused(codes.InvalidArgument, want))
	}
}

func TestAStreamEndsWithItsRight(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		revoke func(*cluster)
		code   codes.Code
		want   string
	}{
		"binding deleted": {func(c *cluster) {
			c.Expect(admin.Delete(c.ctx, c.binding)).To(Succeed())
			c.awaitRight("user-of-"+c.name, "watch", false)
			c.create("secret")
		}, codes.PermissionDenied, "may not watch"},
		"CA replaced, while idle": {func(c *cluster) {
			c.Expect(os.WriteFile(c.options.Files.ClientCA, pki.NewCA().CertPEM, 0o600)).To(Succeed())
			c.clock.Step(5 * time.Minute)
		}, codes.Unauthenticated, "unknown authority"},
		"certificate expired": {func(c *cluster) { c.clock.Step(2 * pki.Lifetime) }, codes.Unauthenticated, "has expired"},
	} {
		t.Run(name, func(t *testing.T) {
			c := startHub(t).addCluster()
			a := c.dial(protocol.Access{Certificate: c.ca.Client("user-of-" + c.name)})
			c.Expect(a.subscribe()).To(Succeed())
			c.create("w")
			a.expect("spec.create_request w@1")
			c.Expect(a.resync()).To(Succeed())
			a.expect("spec.resync_response w@1")
			test.revoke(c)
			event, err := a.stream.Recv()
			if strings.HasSuffix(event.GetType(), "heartbeat") {
				_, err = a.stream.Recv()
			}
			c.Expect(err).To(beRefused(test.code, test.want))
		})
	}
}

func TestWithoutAClientCAOnlyTokensCount(t *testing.T) {
	t.Parallel()
	c := startHub(t).addCluster()
	c.options.Files.ClientCA = ""
	c.restart()
	c.Expect(c.dial(protocol.Access{Certificate: c.ca.Client("user-of-" + c.name)}).subscribe()).To(beRefused(codes.Unauthenticated, "no credentials were accepted"))
	c.connect().expectNothingElse()
}

func TestPlainTextIsNotServed(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	connection, err := grpc.NewClient(h.options.Address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	h.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = connection.Close() }()
	h.Expect(pb.NewCloudEventServiceClient(connection).Publish(h.ctx, &pb.PublishRequest{})).Error().To(beRefused(codes.Unavailable, "connection|preface|write"))
}
