package connect

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/process/access"
)

// The roles in config/rbac/plugin.
const (
	InfraViewer     = "evacuator-infra-viewer"
	InfraDrainer    = "evacuator-infra-drainer"
	InfraMaintainer = "evacuator-infra-maintainer"
	TenantViewer    = "evacuator-viewer"
	TenantPauser    = "evacuator-pauser"

	ManagementViewer = "evacuator-management-viewer"
	ManagementPauser = "evacuator-management-pauser"
)

// Need is the rights that a command needs in one cluster.
type Need struct {
	Command string
	// Role is the ClusterRole that grants the rights.
	Role   string
	Rights []access.Right
}

// Needs returns what each command needs in the infra cluster.
func (i *Infra) Needs() []Need {
	vmis := func(verb, namespace string) access.Right {
		return access.Right{Verb: verb, Group: VMIs.Group, Resource: VMIs.Resource, Namespace: namespace}
	}
	cancel := func(subresource string) access.Right {
		return access.Right{Verb: "update", Group: host.CancelEvacuation.Group, Resource: VMIs.Resource, Subresource: subresource, Namespace: i.Namespace}
	}
	return []Need{
		{"status", InfraViewer, access.Infra(i.Namespace)},
		{"plan", InfraViewer, []access.Right{
			vmis("list", i.Namespace), {Verb: "list", Resource: "nodes"}, {Verb: "list", Resource: "pods"},
			{Verb: "get", Group: VMIs.Group, Resource: "virtualmachines", Namespace: i.Namespace},
		}},
		{"drain", InfraDrainer, []access.Right{
			vmis("get", ""), vmis("list", ""), vmis("patch", ""),
			{Verb: "get", Resource: "nodes"}, {Verb: "patch", Resource: "nodes"},
			{Verb: "list", Resource: "pods"}, {Verb: "create", Resource: "pods", Subresource: "eviction"},
			{Verb: "get", Group: "apps", Resource: "daemonsets"},
		}},
		// The API server checks the shorter name, and KubeVirt 1.9 the longer.
		{"cancel", InfraDrainer, []access.Right{vmis("get", i.Namespace), vmis("list", i.Namespace), vmis("patch", i.Namespace), cancel("evacuate"), cancel("evacuate/cancel")}},
	}
}

// MaintenanceNeeds is like Needs, for the commands that work only where there are HostMaintenances.
func MaintenanceNeeds() []Need {
	may := func(verb string) access.Right {
		return access.Right{Verb: verb, Group: HostMaintenances.Group, Resource: HostMaintenances.Resource}
	}
	return []Need{
		{"report", InfraViewer, []access.Right{may("get"), may("list")}},
		{"maintain", InfraMaintainer, []access.Right{may("create")}},
	}
}

// Needs returns what each command needs in the user cluster.
func (t *Tenant) Needs() []Need {
	// A plan reads what the manager reads.
	plan := slices.DeleteFunc(access.UserDryRun(), func(r access.Right) bool { return !slices.Contains([]string{"get", "list", "watch"}, r.Verb) })
	pause := []access.Right{{Verb: "patch", Resource: "namespaces", Name: t.MachineNamespace}, {Verb: "patch", Resource: "nodes"}}
	if m := t.Machines; m.Installed && !m.Managed() {
		plan, pause = append(plan, m.reads...), append(pause, m.patches("machines", "machinedeployments")...)
	}
	return []Need{
		{"status", TenantViewer, []access.Right{
			{Verb: "list", Group: Evacuations.Group, Resource: Evacuations.Resource}, {Verb: "watch", Group: Evacuations.Group, Resource: Evacuations.Resource},
		}},
		{"plan", TenantViewer, plan},
		{"pause", TenantPauser, pause},
	}
}

// Needs returns what each command needs in a management cluster.
func (m *Machines) Needs() []Need {
	return []Need{{"plan", ManagementViewer, m.reads}, {"pause", ManagementPauser, m.patches("machines", "machinesets", "machinedeployments")}}
}

func (m *Machines) patches(resources ...string) []access.Right {
	var rights []access.Right
	for _, resource := range resources {
		rights = append(rights, access.Right{Verb: "patch", Group: m.API().GroupVersion.Group, Resource: resource, Namespace: m.Namespace})
	}
	return rights
}

// explain adds to an error what was being done, and the role that would have allowed it.
func explain(err error, action, role string) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%s: %w; ask for this release's ClusterRole %s", action, err, role)
	default:
		return fmt.Errorf("%s: %w", action, err)
	}
}

// Require fails unless the caller has all that the command needs, so that it does not stop halfway.
func (e *Endpoint) Require(ctx context.Context, needs []Need, command string) error {
	need := needs[slices.IndexFunc(needs, func(n Need) bool { return n.Command == command })]
	missing, err := e.Rights.Missing(ctx, need.Rights)
	if err != nil || len(missing) == 0 {
		return err
	}
	return fmt.Errorf("with %s you may not %s; ask for the ClusterRole %s", e.Name, access.Describe(missing), need.Role)
}
