package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/process/daemon"
)

type options struct {
	daemon.Flags

	kubeconfig, infraKubeconfig      string
	infraNamespace, machineNamespace string
	clusterName                      string
	expectedPolicies                 []string
	requireClusterLabel, leaderElect bool

	// These take the flags of KKP's controller, so that its command line works unchanged.
	seedNamespace string
	enabled       bool
}

func (o *options) Bind(flags *flag.FlagSet) {
	o.Flags.Bind(flags, controllers.DefaultRetention)
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "The user cluster's kubeconfig `file`. Without it: KUBECONFIG, then the pod's service account, then the home file.")
	flags.StringVar(&o.infraKubeconfig, "infra-kubeconfig", "", "The infra cluster's kubeconfig `file`. Required.")
	flags.StringVar(&o.infraNamespace, "infra-namespace", "", "The `namespace` of the VMIs. Without it: that of the infra kubeconfig's context.")
	flags.StringVar(&o.clusterName, "cluster-name", "", "This cluster's `name`, as in its VMIs' labels. Needed where tenants share a namespace, and with a seed.")
	flags.BoolVar(&o.requireClusterLabel, "require-cluster-label", false, "Take only VMIs whose labels name this cluster, even if a Machine or Node here has another's name.")
	flags.StringVar(&o.machineNamespace, "machine-namespace", metav1.NamespaceSystem, "The `namespace` of the Machines. Its paused annotation pauses the whole cluster.")
	flags.Func("expect-policies", "The `names` of policies that are installed beside the manager, with commas. Evacuations hold while one is missing.", daemon.AppendTo(&o.expectedPolicies))
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "Act only while holding the lease kube-system/evacuator.")

	flags.StringVar(&o.infraKubeconfig, "kv-infra-kubeconfig", "", "KKP's name for the `file` of --infra-kubeconfig.")
	flags.StringVar(&o.infraNamespace, "kv-infra-namespace", "", "KKP's name for the `namespace` of --infra-namespace.")
	flags.StringVar(&o.seedNamespace, "namespace", "", "KKP's cluster `namespace`, which is the default for --infra-namespace.")
	flags.BoolVar(&o.enabled, "kv-vmi-eviction-controller", true, "KKP's switch. False is like --paused.")
}

func (o *options) Validate() error {
	o.infraNamespace = cmp.Or(o.infraNamespace, o.seedNamespace)
	switch {
	case o.infraKubeconfig == "":
		return errors.New("infra cluster: no kubeconfig was given; set --infra-kubeconfig")
	case o.SeedKubeconfig != "" && o.clusterName == "":
		return errors.New("seed cluster: there is no telling which Cluster is ours; set --cluster-name")
	case o.requireClusterLabel && o.clusterName == "":
		return errors.New("--require-cluster-label has no name to look for; set --cluster-name")
	case len(validation.IsValidLabelValue(o.clusterName)) > 0:
		return fmt.Errorf("--cluster-name %q cannot be a label's value; use the value of the VMIs' cluster.x-k8s.io/cluster-name label", o.clusterName)
	}
	errs := []error{o.Flags.Validate(), daemon.CheckNamespace("--machine-namespace", o.machineNamespace)}
	if o.infraNamespace != "" {
		errs = append(errs, daemon.CheckNamespace("--infra-namespace", o.infraNamespace))
	}
	return cmp.Or(errs...)
}

func (o *options) controllerOptions() controllers.Options {
	return controllers.Options{
		InfraNamespace:          o.infraNamespace,
		MachineNamespace:        o.machineNamespace,
		ClusterName:             o.clusterName,
		RequireClusterLabel:     o.requireClusterLabel,
		ExpectedPolicies:        o.expectedPolicies,
		DefaultEvictionStrategy: o.DefaultEvictionStrategy,
		DryRun:                  o.DryRun,
		RequirePolicy:           o.RequirePolicy,
		MaxDelay:                o.MaxDelay,
		Retention:               o.Retention,
		HookNamespaces:          o.HookNamespaces,
	}
}
