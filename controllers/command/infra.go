package command

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// infra reads and writes the infra cluster, with no cache and no discovery.
type infra struct {
	client.Client
	// rest is for KubeVirt's subresources, and for Flux's kinds, which may not be installed.
	rest      rest.Interface
	clientset kubernetes.Interface
}

func newInfra(config *rest.Config) (*infra, error) {
	scheme := vmi.NewScheme()
	kubeVirtKinds, err := vmi.NewMapper(config, nil)
	if err := errors.Join(err, v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	ourKinds := meta.NewDefaultRESTMapper(nil)
	ourKinds.Add(v1alpha1.GroupVersion.WithKind("Command"), meta.RESTScopeNamespace)
	ourKinds.Add(v1alpha1.GroupVersion.WithKind("UserCluster"), meta.RESTScopeNamespace)

	typed, typedErr := client.New(config, client.Options{Scheme: scheme, Mapper: meta.MultiRESTMapper{kubeVirtKinds, ourKinds}})
	untyped, untypedErr := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	clientset, clientsetErr := kubernetes.NewForConfig(config)
	if err := errors.Join(typedErr, untypedErr, clientsetErr); err != nil {
		return nil, fmt.Errorf("creating the clients for Commands: %w", err)
	}
	return &infra{Client: typed, rest: untyped, clientset: clientset}, nil
}

// observeVM reads the VM before the VMI. KubeVirt removes a stop request from the VM
// only once the VMI is gone, so in this order a restart shows in at least one of the two.
func observeVM(ctx context.Context, infra *infra, command *v1alpha1.Command) (*targetState, error) {
	vm, err := lookup.Find[vmi.VM](ctx, infra, targetKey(command))
	if err != nil {
		return nil, err
	}
	v, err := lookup.Find[vmi.VMI](ctx, infra, targetKey(command))
	if err != nil {
		return nil, err
	}
	if v != nil && v.Unreadable != "" {
		return nil, errors.New(v.Unreadable)
	}
	return &targetState{vm: vm, vmi: v}, nil
}
