package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/process/daemon"
)

type options struct {
	daemon.Flags

	kubeconfig, infraKubeconfig      string
	infraNamespace, machineNamespace string
	managementKubeconfig             string
	managementNamespace, clusterName string
	expectedPolicies                 []string
	requireClusterLabel, leaderElect bool

	// These take the flags of KKP's controller, so that its command line works unchanged.
	seedNamespace string
	enabled       bool
}

func (o *options) Bind(flags *flag.FlagSet) {
	o.Flags.Bind(flags, controllers.DefaultRetention)
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "The user cluster's kubeconfig `file`. The default is KUBECONFIG, then the pod's service account, then ~/.kube/config.")
	flags.StringVar(&o.infraKubeconfig, "infra-kubeconfig", "", "The infra cluster's kubeconfig `file`. Required.")
	flags.StringVar(&o.infraNamespace, "infra-namespace", "", "The `namespace` of the VMIs. The default is the namespace of the infra kubeconfig's context.")
	flags.StringVar(&o.clusterName, "cluster-name", "", "This cluster's `name`, as in its VMIs' labels. Needed if tenants share a namespace, and to name the Cluster of --management-kubeconfig or --seed-kubeconfig.")
	flags.StringVar(&o.managementKubeconfig, "management-kubeconfig", "", "The kubeconfig `file` of Cluster API's management cluster. With it, the Machines are Cluster API's, not machine-controller's.")
	flags.StringVar(&o.managementNamespace, "management-namespace", "", "The `namespace` of the Cluster in the management cluster. The default is the namespace of the management kubeconfig's context.")
	flags.BoolVar(&o.requireClusterLabel, "require-cluster-label", false, "Ignore a VMI unless its labels name this cluster, even if a Machine or Node here has the same name.")
	flags.StringVar(&o.machineNamespace, "machine-namespace", metav1.NamespaceSystem, "The `namespace` of machine-controller's Machines. The paused annotation on this namespace pauses the whole cluster.")
	flags.Func("expect-policies", "The `names` of policies that are installed together with the manager, separated by commas. Evacuations wait while one is missing.", daemon.AppendTo(&o.expectedPolicies))
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "Act only while holding the lease kube-system/evacuator.")

	flags.StringVar(&o.infraKubeconfig, "kv-infra-kubeconfig", "", "KKP's name for the `file` of --infra-kubeconfig.")
	flags.StringVar(&o.infraNamespace, "kv-infra-namespace", "", "KKP's name for the `namespace` of --infra-namespace.")
	flags.StringVar(&o.seedNamespace, "namespace", "", "KKP's cluster `namespace`, which is the default for --infra-namespace.")
	flags.BoolVar(&o.enabled, "kv-vmi-eviction-controller", true, "KKP's switch for this controller. False has the same effect as --paused.")
}

func (o *options) Validate() error {
	o.infraNamespace = cmp.Or(o.infraNamespace, o.seedNamespace)
	switch {
	case o.infraKubeconfig == "":
		return errors.New("infra cluster: no kubeconfig was given; set --infra-kubeconfig")
	case o.SeedKubeconfig != "" && o.clusterName == "":
		return errors.New("seed cluster: --seed-kubeconfig needs the name of the KKP Cluster; set --cluster-name")
	case o.requireClusterLabel && o.clusterName == "":
		return errors.New("--require-cluster-label needs the cluster's name; set --cluster-name")
	case len(validation.IsValidLabelValue(o.clusterName)) > 0:
		return fmt.Errorf("--cluster-name %q cannot be a label's value; use the value of the VMIs' cluster.x-k8s.io/cluster-name label", o.clusterName)
	}
	errs := []error{o.Flags.Validate(), o.validateClusterAPI(), daemon.CheckNamespace("--machine-namespace", o.machineNamespace)}
	if o.infraNamespace != "" {
		errs = append(errs, daemon.CheckNamespace("--infra-namespace", o.infraNamespace))
	}
	return cmp.Or(errs...)
}

func (o *options) validateClusterAPI() error {
	switch {
	case o.managementKubeconfig == "" && o.managementNamespace != "":
		return errors.New("management cluster: --management-namespace has no effect by itself; set --management-kubeconfig")
	case o.managementKubeconfig == "":
		return nil
	case o.clusterName == "":
		return errors.New("management cluster: --management-kubeconfig needs the name of the Cluster; set --cluster-name")
	case len(validation.IsDNS1123Subdomain(o.clusterName)) > 0:
		return fmt.Errorf("--cluster-name %q is not a Cluster's name; use one that kubectl get clusters shows in the management cluster", o.clusterName)
	case o.SeedKubeconfig != "":
		return errors.New("--seed-kubeconfig is for KKP's clusters, and --management-kubeconfig for Cluster API's; set only one")
	case o.machineNamespace != metav1.NamespaceSystem:
		return errors.New("--machine-namespace is for machine-controller; with --management-kubeconfig, set --management-namespace instead")
	case o.managementNamespace != "":
		return daemon.CheckNamespace("--management-namespace", o.managementNamespace)
	default:
		return nil
	}
}

func (o *options) controllerOptions() controllers.Options {
	return controllers.Options{
		InfraNamespace:          o.infraNamespace,
		MachineNamespace:        o.machineNamespace,
		ManagementNamespace:     o.managementNamespace,
		ClusterName:             o.clusterName,
		RequireClusterLabel:     o.requireClusterLabel,
		ExpectedPolicies:        o.expectedPolicies,
		DefaultEvictionStrategy: o.DefaultEvictionStrategy,
		DryRun:                  o.DryRun,
		RequirePolicy:           o.RequirePolicy,
		MaxDelay:                o.MaxDelay,
		Retention:               o.Retention,
		HookNamespaces:          o.HookNamespaces,
		// This is no flag, because the hub sets it on images of every release, and an older one would exit.
		WindDown: os.Getenv(v1alpha1.WindDownVariable) == "true",
	}
}
