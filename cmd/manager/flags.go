package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/evacuator/evacuator/internal/process/daemon"
)

type options struct {
	daemon.Flags

	kubeconfig, infraKubeconfig string
	leaderElect                 bool

	// KKP's own spellings.
	seedNamespace string
	enabled       bool
}

func (o *options) Bind(flags *flag.FlagSet) {
	o.Flags.Bind(flags)
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "The user cluster's kubeconfig `file`. Without it: KUBECONFIG, then the pod's service account, then the home file.")
	flags.StringVar(&o.infraKubeconfig, "infra-kubeconfig", "", "The infra cluster's kubeconfig `file`. Required.")
	flags.StringVar(&o.InfraNamespace, "infra-namespace", "", "The `namespace` of the VMIs. Without it: that of the infra kubeconfig's context.")
	flags.StringVar(&o.ClusterName, "cluster-name", "", "This cluster's `name`, as in its VMIs' labels. Needed where tenants share a namespace, and with a seed.")
	flags.BoolVar(&o.RequireClusterLabel, "require-cluster-label", false, "Take only VMIs whose labels name this cluster, even if a Machine or Node here has another's name.")
	flags.StringVar(&o.MachineNamespace, "machine-namespace", metav1.NamespaceSystem, "The `namespace` of the Machines. Its paused annotation pauses the whole cluster.")
	flags.Func("expect-policies", "The `names` of policies that are installed beside the manager, with commas. Evacuations hold while one is missing.", daemon.AppendTo(&o.ExpectedPolicies))
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "Act only while holding the lease kube-system/evacuator.")

	flags.StringVar(&o.infraKubeconfig, "kv-infra-kubeconfig", "", "KKP's name for the `file` of --infra-kubeconfig.")
	flags.StringVar(&o.InfraNamespace, "kv-infra-namespace", "", "KKP's name for the `namespace` of --infra-namespace.")
	flags.StringVar(&o.seedNamespace, "namespace", "", "KKP's cluster `namespace`, which is the default for --infra-namespace.")
	flags.BoolVar(&o.enabled, "kv-vmi-eviction-controller", true, "KKP's switch. False is like --paused.")
}

func (o *options) Validate() error {
	o.InfraNamespace = cmp.Or(o.InfraNamespace, o.seedNamespace)
	switch {
	case o.infraKubeconfig == "":
		return errors.New("infra cluster: no kubeconfig was given; set --infra-kubeconfig")
	case o.SeedKubeconfig != "" && o.ClusterName == "":
		return errors.New("seed cluster: there is no telling which Cluster is ours; set --cluster-name")
	case o.RequireClusterLabel && o.ClusterName == "":
		return errors.New("--require-cluster-label has no name to look for; set --cluster-name")
	case len(validation.IsValidLabelValue(o.ClusterName)) > 0:
		return fmt.Errorf("--cluster-name %q cannot be a label's value; use the value of the VMIs' cluster.x-k8s.io/cluster-name label", o.ClusterName)
	}
	errs := []error{o.Flags.Validate(), daemon.CheckNamespace("--machine-namespace", o.MachineNamespace)}
	if o.InfraNamespace != "" {
		errs = append(errs, daemon.CheckNamespace("--infra-namespace", o.InfraNamespace))
	}
	return cmp.Or(errs...)
}
