// Package auth authenticates work agents by client certificate or token, and
// authorizes them with the infra cluster's RBAC. No decision is cached.
package auth

import (
	"context"
	"crypto/x509"
	"errors"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/utils/clock"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	groupAuthenticated = "system:authenticated"
	resource           = "manifestworks"
)

// Right is something that an agent does with its cluster's ManifestWorks.
type Right struct{ verb, subresource string }

// These are the rights that an Open Cluster Management hub checks, so the same roles work for both.
var (
	Subscribe = Right{verb: "watch"}
	Resync    = Right{verb: "list"}
	Report    = Right{verb: "update", subresource: "status"}
)

func (r Right) String() string {
	return r.verb + " " + strings.TrimSuffix(resource+"/"+r.subresource, "/")
}

// Gate checks gRPC calls. It returns a gRPC status when it refuses a call.
// Any other error means that the check itself failed.
type Gate struct {
	Keys    *Keys
	Reviews client.Writer
	Clock   clock.PassiveClock
}

// Identify returns the user who makes a call. As with an API server, one good credential is enough.
func (g *Gate) Identify(ctx context.Context) (*authenticationv1.UserInfo, error) {
	refusal := status.Error(codes.Unauthenticated, "no credentials were accepted; send a bearer token, or a client certificate if the hub has a client CA")
	if chain := clientChain(ctx); len(chain) > 0 {
		user, err := g.identifyCertificate(chain)
		if err == nil {
			return user, nil
		}
		refusal = status.Errorf(codes.Unauthenticated, "the client certificate is refused: %s; use a current one from the hub's client CA", phrase.Quote(err.Error()))
	}
	if token := bearerToken(ctx); token != "" {
		return g.identifyToken(ctx, token)
	}
	return nil, refusal
}

// Authorize returns nil if the user has the right in the cluster's namespace.
func (g *Gate) Authorize(ctx context.Context, user *authenticationv1.UserInfo, right Right, cluster string) error {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: cluster, Verb: right.verb, Group: workv1.GroupName, Resource: resource, Subresource: right.subresource,
		},
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := g.Reviews.Create(ctx, review); err != nil {
		return err
	}
	if !review.Status.Allowed {
		return status.Errorf(codes.PermissionDenied, "%s may not %s in namespace %s; correct the agent's cluster name, or bind it to the ClusterRole evacuator-work-subscriber there",
			phrase.Quote(user.Username), right, cluster)
	}
	return nil
}

func (g *Gate) identifyCertificate(chain []*x509.Certificate) (*authenticationv1.UserInfo, error) {
	options := x509.VerifyOptions{
		Roots: g.Keys.clientCAs(), Intermediates: x509.NewCertPool(),
		KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}, CurrentTime: g.Clock.Now(),
	}
	if options.Roots == nil {
		// Verify would fall back on the system's root CAs.
		return nil, errors.New("the hub has no client CA")
	}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return nil, err
	}
	subject := chain[0].Subject
	if subject.CommonName == "" {
		return nil, errors.New("it has no common name")
	}
	return &authenticationv1.UserInfo{Username: subject.CommonName, Groups: append(slices.Clone(subject.Organization), groupAuthenticated)}, nil
}

func (g *Gate) identifyToken(ctx context.Context, token string) (*authenticationv1.UserInfo, error) {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if err := g.Reviews.Create(ctx, review); err != nil {
		return nil, err
	}
	if !review.Status.Authenticated {
		// Leave out the review's own error: it comes from an authenticator, which might quote the token.
		return nil, status.Error(codes.Unauthenticated, "the infra cluster does not accept the token; give the agent a current one and restart it")
	}
	return &review.Status.User, nil
}

func clientChain(ctx context.Context) []*x509.Certificate {
	caller, known := peer.FromContext(ctx)
	if !known {
		return nil
	}
	info, _ := caller.AuthInfo.(credentials.TLSInfo)
	return info.State.PeerCertificates
}

func bearerToken(ctx context.Context) string {
	for _, header := range metadata.ValueFromIncomingContext(ctx, "authorization") {
		if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
			return strings.TrimSpace(token)
		}
	}
	return ""
}
