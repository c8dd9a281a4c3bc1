package main

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/preflight"
)

// preflight checks the clusters concurrently, so that an outage of one cannot hide a mistake in another.
func (o *options) preflight(ctx context.Context, user, infra *rest.Config, settings controllers.Options) (featuresOff []access.Feature, _ error) {
	var outages [3]error
	group, ctx := errgroup.WithContext(ctx)
	// Only a mistake cancels the other checks. An outage is kept until all have ended.
	keepOutage := func(outage *error, err error) error {
		if _, mistake := errors.AsType[*preflight.Mistake](err); mistake {
			return err
		}
		*outage = err
		return nil
	}
	clusterAPI := settings.ManagementConfig != nil
	group.Go(func() error {
		needs := preflight.UserNeeds{MachineNamespace: o.machineNamespace, DryRun: o.DryRun, LeaderElect: o.leaderElect, ClusterAPI: clusterAPI}
		return keepOutage(&outages[0], preflight.User(ctx, user, needs))
	})
	group.Go(func() (err error) {
		featuresOff, err = preflight.Infra(ctx, infra, settings.InfraNamespace)
		if err == nil && clusterAPI && !o.DryRun {
			err = preflight.Served(ctx, infra, settings.InfraNamespace, o.clusterName)
		}
		return keepOutage(&outages[1], err)
	})
	if clusterAPI {
		group.Go(func() error {
			cluster := types.NamespacedName{Namespace: settings.ManagementNamespace, Name: o.clusterName}
			return keepOutage(&outages[2], preflight.Management(ctx, settings.ManagementConfig, cluster, o.DryRun))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return featuresOff, errors.Join(outages[:]...)
}
