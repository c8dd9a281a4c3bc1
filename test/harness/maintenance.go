package harness

import "context"

// SetupMaintenanceHub is SetupHub with the roles for --enable-maintenance. It also makes the namespace for --maintenance-namespace.
func SetupMaintenanceHub(ctx context.Context, dir string, infraAdmin Kubeconfig, jobNamespace string, features ...string) (Kubeconfig, error) {
	kubeconfig, err := SetupHub(ctx, dir, infraAdmin, append(features, "maintenance")...)
	if err != nil {
		return "", err
	}
	jobRole, err := Path("config/rbac/hub/maintenance-jobs.yaml")
	if err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"create", "namespace", jobNamespace},
		{"apply", "--namespace", jobNamespace, "--filename", jobRole},
		{"wait", "--for=condition=Established", "--timeout=1m", "crd/hostmaintenances.evacuator.dev"},
	} {
		if _, err := infraAdmin.Kubectl(ctx, args...); err != nil {
			return "", err
		}
	}
	return kubeconfig, nil
}
