package fleet

import (
	"context"
	"errors"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/preflight"
)

// recheckRightsAfter limits the checks in a cluster that keeps refusing for another cause, such as a webhook.
const recheckRightsAfter = 5 * time.Second

// missingRights is the error for a kubeconfig that lacks rights which the controllers need.
type missingRights []access.Right

func (m missingRights) Error() string { return "The kubeconfig may not " + access.Describe(m) }

// rightsMonitor finds missing rights at the start, rather than in the middle of an evacuation. It checks
// again whenever a request is forbidden, since rights can be revoked while the controllers run.
type rightsMonitor struct {
	config    *rest.Config
	needs     preflight.UserNeeds
	forbidden chan struct{}
}

func (m *clusterManager) newRightsMonitor() *rightsMonitor {
	return &rightsMonitor{
		config:    m.connection.config,
		needs:     preflight.UserNeeds{MachineNamespace: m.Options.MachineNamespace, DryRun: m.Options.DryRun, LeaderElect: true},
		forbidden: make(chan struct{}, 1),
	}
}

// monitoredConfig returns a config whose forbidden requests trigger a check.
func (r *rightsMonitor) monitoredConfig() *rest.Config {
	config := rest.CopyConfig(r.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &forbiddenNotifier{next, r.forbidden} })
	return config
}

// start checks the rights now. Until ctx ends, it then calls revoked if one goes missing.
func (r *rightsMonitor) start(ctx context.Context, mapper meta.RESTMapper, revoked func(error)) error {
	withMachines, err := machinecontroller.Installed(mapper)
	if err != nil {
		return err
	}
	rights := r.needs.Rights(withMachines)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-r.forbidden:
			}
			if missing, found := errors.AsType[missingRights](r.check(ctx, rights)); found {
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
	return missingRights(missing)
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
