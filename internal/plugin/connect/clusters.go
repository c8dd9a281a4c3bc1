package connect

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// AbsentError means that the user gave no credentials for this kind of cluster. Many commands work without it.
type AbsentError struct{ Why, Fix string }

func (e *AbsentError) Error() string { return e.Why + "; " + e.Fix }

// isAbsent reports whether the error is an AbsentError.
func isAbsent(err error) bool {
	_, absent := errors.AsType[*AbsentError](err)
	return absent
}

const (
	pointAtInfra  = "pass the infra cluster's kubeconfig with --infra-kubeconfig"
	pointAtTenant = "choose a user cluster that runs Evacuator with --kubeconfig or --context"
)

// Infra connects to the cluster of --infra-kubeconfig, or else to kubectl's if that runs KubeVirt.
func (f *Flags) Infra(ctx context.Context) (*Infra, error) {
	load := f.loadInfra
	if f.InfraKubeconfig == "" {
		load = f.loadKubectl
	}
	endpoint, err := load()
	if errors.Is(err, errNoKubeconfig) {
		return nil, &AbsentError{err.Error(), pointAtInfra}
	}
	if err != nil {
		return nil, err
	}
	if err := endpoint.dial(); err != nil {
		return nil, err
	}
	switch served, err := endpoint.Serves(ctx, VMIs); {
	case err != nil:
		return nil, err
	case served:
		return newInfra(ctx, endpoint, f.Namespace())
	case f.InfraKubeconfig == "":
		return nil, &AbsentError{"the cluster of " + endpoint.Name + " does not run KubeVirt", pointAtInfra}
	default:
		return nil, fmt.Errorf("the cluster of %s does not run KubeVirt; point --infra-kubeconfig at the infra cluster", endpoint.Name)
	}
}

// Tenant connects to kubectl's cluster if that has Evacuator's CRDs.
func (f *Flags) Tenant(ctx context.Context) (*Tenant, error) {
	endpoint, err := f.loadKubectl()
	if errors.Is(err, errNoKubeconfig) {
		return nil, &AbsentError{err.Error(), pointAtTenant}
	}
	if err != nil {
		return nil, err
	}
	tenant, err := NewTenant(ctx, endpoint, f.MachineNamespace)
	if err != nil {
		return nil, err
	}
	if served, err := endpoint.Serves(ctx, Evacuations); err != nil || served {
		return tenant, err
	}
	switch isInfra, err := endpoint.Serves(ctx, VMIs); {
	case err != nil:
		return nil, err
	case isInfra:
		return nil, &AbsentError{"the cluster of " + endpoint.Name + " is an infra cluster", pointAtTenant}
	default:
		return nil, fmt.Errorf("the cluster of %s has neither Evacuator's CRDs nor KubeVirt's; install Evacuator there, or choose another with --kubeconfig or --context", endpoint.Name)
	}
}

// Kubectl connects to kubectl's cluster, whatever it has installed.
func (f *Flags) Kubectl() (*Endpoint, error) {
	endpoint, err := f.loadKubectl()
	if errors.Is(err, errNoKubeconfig) {
		return nil, &AbsentError{err.Error(), "choose the user cluster with --kubeconfig or --context"}
	}
	if err != nil {
		return nil, err
	}
	return endpoint, endpoint.dial()
}

// Clusters holds the infra cluster and the user cluster. For each there is either a connection or an error.
type Clusters struct {
	Infra               *Infra
	Tenant              *Tenant
	InfraErr, TenantErr error
}

// Both tries to connect to the infra cluster and to a user cluster.
func (f *Flags) Both(ctx context.Context) Clusters {
	var c Clusters
	var both sync.WaitGroup
	both.Go(func() { c.Infra, c.InfraErr = f.Infra(ctx) })
	both.Go(func() { c.Tenant, c.TenantErr = f.Tenant(ctx) })
	both.Wait()
	if c.TenantErr != nil {
		c.Tenant = nil
		// An admin's current context may be an unrelated cluster, so failing to use it is not an error.
		if f.InfraKubeconfig != "" && !f.namesCluster() && !isAbsent(c.TenantErr) {
			c.TenantErr = &AbsentError{"kubectl's current context is not a reachable user cluster", pointAtTenant}
		}
	}
	return c
}

// Failure returns the error of a cluster that was meant to be used, or says that there is none at all.
func (c Clusters) Failure() error {
	for _, err := range []error{c.InfraErr, c.TenantErr} {
		if err != nil && !isAbsent(err) {
			return err
		}
	}
	if c.Infra == nil && c.Tenant == nil {
		return errors.New("found no cluster to ask; as a tenant, pass your cluster's kubeconfig with --kubeconfig; as the infra admin, pass the infra cluster's with --infra-kubeconfig")
	}
	return nil
}
