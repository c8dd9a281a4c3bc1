// Package connect finds the clusters that the caller has credentials for. Either
// may be missing: an infra admin and a tenant each have only their own.
package connect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/internal/process/version"
)

// requestTimeout keeps a server that hangs from hanging the plugin, unless --request-timeout is set.
const requestTimeout = 30 * time.Second

var errNoKubeconfig = errors.New("there is no kubeconfig with a current context")

// Flags say where the clusters are.
type Flags struct {
	InfraKubeconfig, InfraNamespace, MachineNamespace      string
	ManagementKubeconfig, ManagementNamespace, ClusterName string
	// AllNamespaces overrides InfraNamespace, as in kubectl.
	AllNamespaces bool

	kubectl *genericclioptions.ConfigFlags
}

// AddTo adds kubectl's usual flags and the plugin's own.
func (f *Flags) AddTo(flags *pflag.FlagSet) {
	f.kubectl = genericclioptions.NewConfigFlags(false)
	f.kubectl.AddFlags(flags)
	flags.Lookup("kubeconfig").Usage = "The kubeconfig `file` of your user cluster, or of the infra cluster"
	flags.Lookup("context").Usage = "The `name` of the context to use in that kubeconfig"
	flags.Lookup("namespace").Usage = "Short for --infra-namespace"
	flags.StringVar(&f.InfraKubeconfig, "infra-kubeconfig", "", "The infra cluster's kubeconfig `file`, unless that is kubectl's current cluster")
	flags.StringVar(&f.InfraNamespace, "infra-namespace", "", "Only the VMs in this `namespace` of the infra cluster (default: all)")
	flags.StringVar(&f.MachineNamespace, "machine-namespace", metav1.NamespaceSystem, "The `namespace` of machine-controller's Machines")
	flags.StringVar(&f.ManagementKubeconfig, "management-kubeconfig", "", "The kubeconfig `file` of Cluster API's management cluster (default: --infra-kubeconfig)")
	flags.StringVar(&f.ManagementNamespace, "management-namespace", "", "The `namespace` of the Cluster in the management cluster (default: as the nodes say)")
	flags.StringVar(&f.ClusterName, "cluster-name", "", "The user cluster's `name` in its VMs' labels, and that of its Cluster (default: inferred)")
}

// Namespace returns the infra namespace that was asked for, or "" for all.
func (f *Flags) Namespace() string {
	if f.AllNamespaces {
		return metav1.NamespaceAll
	}
	return cmp.Or(f.InfraNamespace, *f.kubectl.Namespace)
}

// Contexts returns the names of kubectl's contexts.
func (f *Flags) Contexts() ([]string, error) {
	raw, err := f.kubectl.ToRawKubeConfigLoader().RawConfig()
	var names []string
	for name := range raw.Contexts {
		names = append(names, name)
	}
	slices.Sort(names)
	return names, err
}

// namesCluster reports whether kubectl's cluster was chosen on the command line, and so is meant to be used.
func (f *Flags) namesCluster() bool {
	return cmp.Or(*f.kubectl.KubeConfig, *f.kubectl.Context, *f.kubectl.ClusterName, *f.kubectl.APIServer) != ""
}

func (f *Flags) loadKubectl() (*Endpoint, error) {
	loader := f.kubectl.ToRawKubeConfigLoader()
	raw, err := loader.RawConfig()
	if err != nil {
		// The parser's own error may quote the file.
		if _, tactful := (kubeconfig.Source{Cluster: "kubectl's", Flag: "--kubeconfig", Path: *f.kubectl.KubeConfig}).Load(); tactful != nil {
			err = tactful
		}
		return nil, err
	}
	name := cmp.Or(*f.kubectl.Context, raw.CurrentContext)
	config, err := loader.ClientConfig()
	if err != nil && !clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("kubectl's kubeconfig cannot be used: %w", err)
	}
	// With nothing configured, kubectl would try localhost:8080.
	if err != nil || *f.kubectl.APIServer == "" && config.Host == clientcmd.ClusterDefaults.Server {
		return nil, errNoKubeconfig
	}
	endpoint := &Endpoint{Name: "server " + config.Host, Config: tune(config)}
	if context := raw.Contexts[name]; context != nil && *f.kubectl.APIServer == "" {
		endpoint.Name, endpoint.ContextNamespace = "context "+name, context.Namespace
	}
	return endpoint, nil
}

func (f *Flags) loadInfra() (*Endpoint, error) { return f.loadFile("infra", f.InfraKubeconfig) }

func (f *Flags) loadFile(cluster, path string) (*Endpoint, error) {
	loaded, err := kubeconfig.Source{Cluster: cluster, Flag: "--" + cluster + "-kubeconfig", Path: path}.Load()
	if err != nil {
		return nil, err
	}
	if loaded.Config.Timeout, err = clientcmd.ParseTimeout(*f.kubectl.Timeout); err != nil {
		return nil, fmt.Errorf("--request-timeout: %w", err)
	}
	return &Endpoint{Name: "kubeconfig " + path, Config: tune(loaded.Config), ContextNamespace: loaded.Namespace}, nil
}

func tune(config *rest.Config) *rest.Config {
	config.UserAgent = "kubectl-evacuator/" + version.String()
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	config.QPS = -1
	return config
}
