package harness

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab"
)

// Rig is the usual set-up: a lab with one tenant, whose manager runs with every infra feature.
type Rig struct {
	*fixture.Site
	Lab                   *lab.Lab
	Manager               *Manager
	UserAdmin, InfraAdmin Kubeconfig
}

// SiteOf says where a tenant of the lab is, for fixture.Connect and SetupSite.
func SiteOf(l *lab.Lab, tenant *lab.Tenant) fixture.Options {
	return fixture.Options{
		InfraKubeconfig: l.Infra.Kubeconfig, InfraNamespace: tenant.InfraNamespace,
		UserKubeconfig: tenant.Kubeconfig, ClusterName: tenant.Name, Managed: tenant.Managed,
	}
}

// StartRig returns once the manager is ready. The context bounds only the start.
func StartRig(ctx context.Context, managerFlags ...string) (*Rig, error) {
	return StartRigFor(ctx, lab.TenantOptions{Name: "tenant"}, managerFlags...)
}

// StartRigFor is StartRig for another kind of tenant, such as one of Cluster API.
func StartRigFor(ctx context.Context, tenant lab.TenantOptions, managerFlags ...string) (*Rig, error) {
	if _, err := Binary(ctx, "manager"); err != nil {
		return nil, err
	}
	l, err := lab.Start(ctx, lab.Options{Tenants: []lab.TenantOptions{tenant}})
	if err != nil {
		return nil, err
	}
	r := &Rig{Lab: l, UserAdmin: Kubeconfig(l.Tenants[0].Kubeconfig), InfraAdmin: Kubeconfig(l.Infra.Kubeconfig)}
	if err := r.start(ctx, SiteOf(l, l.Tenants[0]), managerFlags); err != nil {
		l.Stop()
		return nil, err
	}
	return r, nil
}

func (r *Rig) start(ctx context.Context, site fixture.Options, managerFlags []string) (err error) {
	r.Site, err = fixture.Connect(site)
	credentials, setupErr := SetupSite(ctx, r.Lab.Dir, site)
	if err := errors.Join(err, setupErr); err != nil {
		return err
	}
	r.Manager, err = StartManager(ctx, ManagerOptions{Credentials: credentials, Flags: managerFlags, LogFile: r.ManagerLog()})
	return err
}

// ManagerLog returns the path of the manager's log, which Stop removes.
func (r *Rig) ManagerLog() string { return filepath.Join(r.Lab.Dir, "manager.log") }

// Stop ends the manager and the lab.
func (r *Rig) Stop() {
	r.Manager.Kill()
	r.Lab.Stop()
}
