// Package preflight checks at start-up that a cluster has the CRDs and grants the rights that
// the manager or the hub needs. It returns a *Mistake if a person must correct the set-up,
// and any other error for an outage, which is worth retrying.
package preflight

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/process/access"
)

const (
	timeout          = 10 * time.Second
	startGracePeriod = 4 * time.Second
)

// Mistake is an error in the set-up, which retrying will not fix.
type Mistake struct {
	Cluster, Cause, Fix string
}

func (m *Mistake) Error() string { return fmt.Sprintf("%s cluster: %s; %s", m.Cluster, m.Cause, m.Fix) }

// MissingRights is the Mistake of an identity that lacks rights.
type MissingRights struct{ *Mistake }

func (m *MissingRights) Unwrap() error { return m.Mistake }

// UserNeeds says what the manager will do in the user cluster.
type UserNeeds struct {
	MachineNamespace    string
	DryRun, LeaderElect bool
	// ClusterAPI says that the Machines are in a management cluster, so any of machine-controller's do not count.
	ClusterAPI bool
}

// Rights returns the rights that the manager needs for that.
func (n UserNeeds) Rights(withMachines bool) []access.Right {
	rights := access.UserDryRun()
	withMachines = withMachines && !n.ClusterAPI
	if withMachines {
		rights = append(rights, access.MachineReads(n.MachineNamespace)...)
	}
	if !n.DryRun {
		rights = append(rights, access.UserWrites()...)
	}
	if withMachines && !n.DryRun {
		rights = append(rights, access.MachineWrites(n.MachineNamespace)...)
	}
	if n.LeaderElect {
		rights = append(rights, access.Lease()...)
	}
	return rights
}

// User checks the user cluster's CRDs and rights.
func User(ctx context.Context, config *rest.Config, needs UserNeeds) error {
	return check(ctx, "user", config, func(ctx context.Context, c *cluster) error {
		err := c.require(ctx, v1alpha1.GroupVersion, "install Evacuator's CRDs with kubectl apply -k config/crd", "evacuations", "evacuationpolicies")
		if err != nil {
			return err
		}
		absent, err := lookup.Unserved(ctx, c.server, machinecontroller.GroupVersion, "machines", "machinesets", "machinedeployments")
		if err != nil {
			return err
		}
		withMachines := !slices.Contains(absent, "machines")
		if withMachines && len(absent) > 0 && !needs.ClusterAPI {
			return &Mistake{c.name, "it has Machines but no " + strings.Join(absent, " or "), "install all three of machine-controller's CRDs"}
		}
		return c.requireRights(ctx, needs.Rights(withMachines), "bind the roles in config/rbac/user to this identity")
	})
}

// Infra checks the infra cluster, and returns the features that are off. Each lists only its missing rights.
func Infra(ctx context.Context, config *rest.Config, namespace string) (off []access.Feature, err error) {
	err = check(ctx, "infra", config, func(ctx context.Context, c *cluster) error {
		if err := c.require(ctx, kubevirtv1.GroupVersion, "point --infra-kubeconfig at the cluster that runs KubeVirt", "virtualmachineinstances"); err != nil {
			return err
		}
		if err := c.requireRights(ctx, access.Infra(namespace), "check --infra-namespace, or create a kubeconfig with hack/create-infra-kubeconfig.sh"); err != nil {
			return err
		}
		for _, feature := range access.Features(namespace) {
			if feature.Rights, err = c.rights.Missing(ctx, feature.Rights); err != nil {
				return err
			}
			if len(feature.Rights) > 0 {
				off = append(off, feature)
			}
		}
		return nil
	})
	return off, err
}

// HubNeeds says what the hub will do in the infra cluster.
type HubNeeds struct {
	LeaderElect, DiscoverClusterAPI bool
	LeaseNamespace                  string
}

// Hub checks the infra cluster for the hub. Cluster API need not be installed yet.
func Hub(ctx context.Context, config *rest.Config, needs HubNeeds) error {
	rights := access.Hub()
	if needs.LeaderElect {
		rights = append(rights, access.HubLease(needs.LeaseNamespace)...)
	}
	return check(ctx, "infra", config, func(ctx context.Context, c *cluster) error {
		if err := c.require(ctx, kubevirtv1.GroupVersion, "point --kubeconfig at the cluster that runs KubeVirt", "virtualmachineinstances"); err != nil {
			return err
		}
		if err := c.require(ctx, v1alpha1.GroupVersion, "install the hub's CRDs with kubectl apply -k config/crd/hub", "userclusters"); err != nil {
			return err
		}
		if err := c.requireRights(ctx, rights, "bind the roles in config/rbac/hub to this identity"); err != nil || !needs.DiscoverClusterAPI {
			return err
		}
		return c.requireRights(ctx, access.HubDiscovery(), "for --discover-cluster-api, apply config/rbac/hub/cluster-api-discovery.yaml")
	})
}

type cluster struct {
	name   string
	server rest.Interface
	rights *access.Checker
}

func check(ctx context.Context, name string, config *rest.Config, checks func(context.Context, *cluster) error) error {
	// The caller gets every error, so client-go need not log it too.
	ctx, cancel := context.WithTimeout(logr.NewContext(ctx, logr.Discard()), timeout)
	defer cancel()
	client, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	anonymous, anonymousErr := discovery.NewDiscoveryClientForConfig(rest.AnonymousClientConfig(config))
	rights, rightsErr := access.NewChecker(config)
	if err := cmp.Or(discoveryErr, anonymousErr, rightsErr); err != nil {
		return &Mistake{name, "the kubeconfig cannot be used: " + err.Error(), "correct it"}
	}
	c := &cluster{name: name, server: client.RESTClient(), rights: rights}

	err := readiness(ctx, c.server, anonymous.RESTClient())
	if apierrors.IsInternalError(err) {
		err = errors.New("it is not ready")
	}
	if err == nil || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		err = checks(ctx, c)
	}
	return c.classify(err, config.Host)
}

// readiness asks /readyz. It runs before the other checks, because an API server that is starting
// refuses tokens and denies CRDs that it has not loaded yet, which would look like a Mistake.
func readiness(ctx context.Context, server, anonymous rest.Interface) error {
	ask := func(as rest.Interface) error { return as.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() }
	if err := ask(server); !apierrors.IsUnauthorized(err) && !apierrors.IsForbidden(err) {
		return err
	}
	switch err := ask(anonymous); {
	case apierrors.IsInternalError(err):
		return err
	case err != nil:
		// The server refuses anonymous requests too, so there is no way to ask whether
		// it is still starting. Give it time before blaming the credentials.
		select {
		case <-ctx.Done():
		case <-time.After(startGracePeriod):
		}
	}
	return ask(server)
}

// classify turns the errors that point to a wrong kubeconfig into a Mistake.
func (c *cluster) classify(err error, host string) error {
	if _, isMistake := errors.AsType[*Mistake](err); err == nil || isMistake {
		return err
	}
	if untrusted, found := errors.AsType[*tls.CertificateVerificationError](err); found {
		return &Mistake{c.name, fmt.Sprintf("the certificate of %s is not trusted: %v", host, untrusted.Err), "correct the kubeconfig's server or certificate-authority"}
	}
	// A Go server responds with a 400 to plain HTTP on its TLS port.
	if errors.Is(err, http.ErrSchemeMismatch) || apierrors.IsBadRequest(err) && strings.HasPrefix(host, "http://") {
		return &Mistake{c.name, host + " does not speak the protocol of that URL", "correct the scheme or port of the kubeconfig's server"}
	}
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		return &Mistake{c.name, host + " does not accept the kubeconfig's credentials", "renew its token or certificate"}
	}
	return fmt.Errorf("%s cluster: cannot reach %s: %w", c.name, host, err)
}

func (c *cluster) require(ctx context.Context, api schema.GroupVersion, fix string, resources ...string) error {
	absent, err := lookup.Unserved(ctx, c.server, api, resources...)
	if err != nil || len(absent) == 0 {
		return err
	}
	return &Mistake{c.name, fmt.Sprintf("the CRD %s.%s is missing", absent[0], api.Group), fix}
}

func (c *cluster) requireRights(ctx context.Context, rights []access.Right, fix string) error {
	missing, err := c.rights.Missing(ctx, rights)
	if err != nil || len(missing) == 0 {
		return err
	}
	return &MissingRights{&Mistake{c.name, "this identity may not " + access.Describe(missing), fix}}
}
