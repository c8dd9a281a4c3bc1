package fleet

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/preflight"
)

// recheckRightsAfter limits the checks in a cluster that keeps refusing for another cause, such as a webhook.
const recheckRightsAfter = 5 * time.Second

// GrantClusterAPI says how the hub gets its rights for Cluster API.
const GrantClusterAPI = "apply config/rbac/hub/cluster-api.yaml, or set the chart's clusterAPI.enabled"

// missingRights is the error for an identity that lacks rights which the controllers need.
type missingRights struct {
	identity, fix string
	rights        []access.Right
}

func (m *missingRights) Error() string {
	return m.identity + " may not " + access.Describe(m.rights) + "; " + m.fix
}

// rightsMonitor finds missing rights at the start, rather than in the middle of an evacuation. It checks
// again whenever a request is forbidden, since rights can be revoked while the controllers run.
type rightsMonitor struct {
	config        *rest.Config
	identity, fix string
	forbidden     chan struct{}
}

func newRightsMonitor(config *rest.Config, identity, fix string) *rightsMonitor {
	return &rightsMonitor{config: config, identity: identity, fix: fix, forbidden: make(chan struct{}, 1)}
}

// userRights returns what the controllers need in the user cluster.
func (m *clusterManager) userRights(mapper meta.RESTMapper) ([]access.Right, error) {
	needs := preflight.UserNeeds{MachineNamespace: m.Options.MachineNamespace, DryRun: m.Options.DryRun, LeaderElect: true, ClusterAPI: m.Options.ManagementConfig != nil}
	withMachines, err := machinecontroller.Installed(mapper)
	return needs.Rights(withMachines), err
}

// managementRights returns what they need in the infra cluster for Cluster API.
func (m *clusterManager) managementRights() []access.Right {
	rights := access.ManagementReads(m.Options.ManagementNamespace)
	if m.Options.DryRun {
		return rights
	}
	return slices.Concat(rights, access.ManagementWrites(m.Options.ManagementNamespace), access.Served(m.Options.InfraNamespace, m.Options.ClusterName))
}

// monitoredConfig returns a config whose forbidden requests trigger a check.
func (r *rightsMonitor) monitoredConfig() *rest.Config {
	config := rest.CopyConfig(r.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &forbiddenNotifier{next, r.forbidden} })
	return config
}

// start checks the rights now. Until ctx ends, it then calls revoked if one goes missing.
func (r *rightsMonitor) start(ctx context.Context, rights []access.Right, revoked func(error)) error {
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-r.forbidden:
			}
			if missing, found := errors.AsType[*missingRights](r.check(ctx, rights)); found {
				revoked(missing)
			}
			select {
			case <-ctx.Done():
			case <-time.After(recheckRightsAfter):
			}
		}
	}()
	return r.check(ctx, rights)
}

// check uses a new Checker each time, because one remembers its answers.
func (r *rightsMonitor) check(ctx context.Context, rights []access.Right) error {
	checker, err := access.NewChecker(r.config)
	if err != nil {
		return err
	}
	missing, err := checker.Missing(ctx, rights)
	if err != nil || len(missing) == 0 {
		return err
	}
	return &missingRights{r.identity, r.fix, missing}
}

type forbiddenNotifier struct {
	next      http.RoundTripper
	forbidden chan<- struct{}
}

func (n *forbiddenNotifier) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusForbidden {
		select {
		case n.forbidden <- struct{}{}:
		default:
		}
	}
	return response, err
}
