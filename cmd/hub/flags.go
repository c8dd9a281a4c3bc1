package main

import (
	"cmp"
	"flag"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/process/daemon"
)

type options struct {
	daemon.Flags

	kubeconfig, managerImage, leaseNamespace string
	leaderElect, discoverClusterAPI          bool
	selector                                 labels.Selector
	commands                                 commandFlags
	maintenance                              maintenanceFlags
	workService                              workServiceFlags
}

func (o *options) Bind(flags *flag.FlagSet) {
	o.Flags.Bind(flags, controllers.DefaultRetention)
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "The infra cluster's kubeconfig `file`. The default is KUBECONFIG, then the pod's service account, then ~/.kube/config.")
	flags.StringVar(&o.managerImage, "manager-image", "", "The `image` of the managers that are delivered to UserClusters with spec.manifestWork.")
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "Act only while holding this shard's lease in the infra cluster. Each user cluster's lease is taken in any case.")
	flags.StringVar(&o.leaseNamespace, "leader-election-namespace", "evacuator-system", "The `namespace` of that lease.")
	o.selector = labels.Everything()
	flags.Func("watch-label-selector", "Serve only the objects that match this label `selector`, so that several hubs can split a fleet.", o.setSelector)
	flags.BoolVar(&o.discoverClusterAPI, "discover-cluster-api", false, "Keep a UserCluster for each of Cluster API's Clusters on KubeVirt that has the label "+v1alpha1.EnabledLabel+"=true.")
	o.commands.bind(flags)
	o.maintenance.bind(flags)
	o.workService.bind(flags)
}

func (o *options) setSelector(text string) (err error) {
	if o.selector, err = labels.Parse(text); err != nil {
		return fmt.Errorf("%w; use a selector such as shard=a or !shard", err)
	}
	return nil
}

func (o *options) Validate() error {
	return cmp.Or(
		o.Flags.Validate(),
		daemon.CheckNamespace("--leader-election-namespace", o.leaseNamespace),
		o.commands.validate(o.selector),
		o.maintenance.validate(),
		o.workService.validate(),
	)
}

// leaseName differs by shard, so that shards do not stand by for each other.
func (o *options) leaseName() string {
	if o.selector.Empty() {
		return "evacuator-hub"
	}
	return "evacuator-hub-" + record.Digest(o.selector.String())
}
