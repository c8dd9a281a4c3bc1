package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiversion "k8s.io/apimachinery/pkg/version"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/preflight"
)

func (s *Section) examineInfra(ctx context.Context, infra *connect.Infra) {
	s.connected(infra.Endpoint)
	s.kubeVirt(ctx, infra)
	if !s.forManager {
		s.commands(ctx, infra.Endpoint, infra.Needs())
		s.maintenance(ctx, infra)
	}
	// Credentials for one namespace are most likely a manager's.
	if s.forManager || infra.Confined {
		s.features(ctx, infra, cmp.Or(infra.Namespace, infra.ContextNamespace, metav1.NamespaceDefault))
	}
}

func (s *Section) kubeVirt(ctx context.Context, infra *connect.Infra) {
	api := host.CancelEvacuation
	var info apiversion.Info
	body, err := infra.Clientset.Discovery().RESTClient().Get().AbsPath("apis", api.Group, api.Version, "version").DoRaw(ctx)
	if err != nil || json.Unmarshal(body, &info) != nil || info.GitVersion == "" {
		info.GitVersion = "of an unknown version"
	}
	name := "KubeVirt " + info.GitVersion
	switch cancels, err := infra.Serves(ctx, api); {
	case err != nil:
		s.add("KubeVirt", Fail, "its CRDs are installed, but its API does not respond: "+err.Error(), "look at the pods of virt-api")
	case cancels:
		s.add("KubeVirt", Pass, name+", which can clear a mark", "")
	default:
		s.add("KubeVirt", Warn, name+", which cannot clear a mark", "upgrade to 1.7; until then use kubectl evacuator drain, whose requests can be withdrawn")
	}
}

// maintenance is skipped without the CRD, since drain works without a hub.
func (s *Section) maintenance(ctx context.Context, infra *connect.Infra) {
	const name = "HostMaintenance"
	switch served, err := infra.Serves(ctx, connect.HostMaintenances); {
	case err != nil:
		s.add(name, Fail, err.Error(), "")
	case served:
		s.add(name, Pass, "its CRD is installed", "")
		s.commands(ctx, infra.Endpoint, connect.MaintenanceNeeds())
	default:
		s.add(name, Skip, "its CRD is not installed; to use maintain and report, "+connect.InstallMaintenance, "")
	}
}

func (s *Section) features(ctx context.Context, infra *connect.Infra, namespace string) {
	off, err := preflight.Infra(ctx, infra.Config, namespace)
	if s.managerRights(err); err != nil {
		return
	}
	for _, feature := range access.Features(namespace) {
		name := "Feature " + feature.Name
		if i := slices.IndexFunc(off, func(f access.Feature) bool { return f.Name == feature.Name }); i >= 0 {
			s.add(name, Warn, fmt.Sprintf("a manager with these credentials cannot %s: it may not %s", feature.Purpose, access.Describe(off[i].Rights)),
				"if you want that, have the infra admin bind config/rbac/infra/"+feature.Name+".yaml")
		} else {
			s.add(name, Pass, "a manager with these credentials can "+feature.Purpose, "")
		}
	}
}
