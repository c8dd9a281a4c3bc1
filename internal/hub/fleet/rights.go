package fleet

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/preflight"
)

// missingRights is the error for a kubeconfig that lacks rights which the controllers need.
type missingRights []access.Right

func (m missingRights) Error() string { return "The kubeconfig may not " + access.Describe(m) }

// checkRights finds missing rights at the start, rather than in the middle of an evacuation.
func (m *clusterManager) checkRights(ctx context.Context, mgr manager.Manager) error {
	checker, err := access.NewChecker(m.connection.config)
	if err != nil {
		return err
	}
	withMachines, err := machinecontroller.Installed(mgr.GetRESTMapper())
	if err != nil {
		return err
	}
	needs := preflight.UserNeeds{MachineNamespace: m.Options.MachineNamespace, DryRun: m.Options.DryRun, LeaderElect: true}
	missing, err := checker.Missing(ctx, needs.Rights(withMachines))
	if err != nil || len(missing) == 0 {
		return err
	}
	return missingRights(missing)
}
