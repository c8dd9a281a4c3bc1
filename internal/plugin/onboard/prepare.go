package onboard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/hub/manifests"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// onboarding is what is to be applied, and where.
type onboarding struct {
	options
	user, infra         client.Client
	userName, infraName string

	// access has the hub's service account and roles, for the user cluster.
	access []*unstructured.Unstructured
	// server is how the hub reaches the user cluster.
	server  clientcmdapi.Cluster
	cluster *v1alpha1.UserCluster
	existed bool
	// keepsSecret is true if the UserCluster's Secret has credentials for the cluster that are not the service account's.
	keepsSecret bool
}

// prepare only reads, and sends dry runs.
func prepare(ctx context.Context, user *connect.Endpoint, infra *connect.Infra, flags *connect.Flags, opts options) (_ *onboarding, err error) {
	if user.Config.Host == infra.Config.Host {
		return nil, fmt.Errorf("%s is the infra cluster itself; choose the user cluster with --context or --kubeconfig", user.Name)
	}
	o := &onboarding{options: opts, userName: user.Name, infraName: infra.Name}
	clientOptions := client.Options{Scheme: observe.NewScheme(), FieldOwner: connect.FieldOwner}
	if o.user, err = client.New(user.Config, clientOptions); err != nil {
		return nil, err
	}
	if o.infra, err = client.New(infra.Config, clientOptions); err != nil {
		return nil, err
	}
	if err := cmp.Or(infra.CheckNamespace(ctx), checkAdmin(ctx, user), o.findServer(user.Config)); err != nil {
		return nil, err
	}
	if err := o.findCluster(ctx, infra, flags); err != nil {
		return nil, err
	}
	if o.access, err = manifests.Access(string(o.cluster.Spec.MachineNamespace), "onboarding/*.yaml"); err != nil {
		return nil, err
	}
	// Both folders have the namespace, so that each can be applied alone.
	seen := sets.New[string]()
	o.access = slices.DeleteFunc(o.access, func(object *unstructured.Unstructured) bool {
		defer seen.Insert(describe(object))
		return seen.Has(describe(object))
	})
	return o, cmp.Or(o.checkSecret(ctx), o.checkMachineNamespace(ctx))
}

func checkAdmin(ctx context.Context, user *connect.Endpoint) error {
	const rbac = "rbac.authorization.k8s.io"
	missing, err := user.Rights.Missing(ctx, []access.Right{
		{Verb: "create", Group: rbac, Resource: "clusterroles"}, {Verb: "create", Group: rbac, Resource: "clusterrolebindings"}, {Verb: "get", Resource: "secrets"},
	})
	switch {
	case err != nil:
		return &connect.UnreachableError{Endpoint: user, Err: err}
	case len(missing) > 0:
		return fmt.Errorf("with %s you may not %s; use the credentials of the user cluster's admin", user.Name, access.Describe(missing))
	default:
		return nil
	}
}

func (o *onboarding) findServer(own *rest.Config) error {
	own = rest.CopyConfig(own)
	if err := rest.LoadTLSFiles(own); err != nil {
		return fmt.Errorf("the certificates of %s cannot be read: %w", o.userName, err)
	}
	o.server = clientcmdapi.Cluster{Server: cmp.Or(o.options.server, own.Host), CertificateAuthorityData: own.CAData}
	if o.options.server == "" {
		o.server.TLSServerName = own.ServerName
	}
	switch {
	case own.Insecure:
		return fmt.Errorf("%s skips TLS checks, and the hub never does; use a kubeconfig that has the cluster's CA", o.userName)
	case !strings.HasPrefix(strings.ToLower(o.server.Server), "https://"):
		return fmt.Errorf("the hub connects only with TLS, and the server is %s; give --hub-connects-to an https:// URL", phrase.Quote(o.server.Server))
	default:
		return nil
	}
}

// ownVMs returns the VMIs that are the user cluster's nodes. If it has nodes and there is no such VMI, the
// two clusters do not belong together, and the hub would never evacuate anything.
func (o *onboarding) ownVMs(ctx context.Context, infra *connect.Infra, clusterName string) ([]vmi.VMI, error) {
	var nodes corev1.NodeList
	if err := o.user.List(ctx, &nodes); err != nil {
		return nil, fmt.Errorf("the nodes of %s cannot be listed: %w", o.userName, err)
	}
	names := sets.New[string]()
	for i := range nodes.Items {
		names.Insert(node.VMIName(&nodes.Items[i]))
	}
	vms, err := infra.ListVMIs(ctx)
	vms = slices.DeleteFunc(vms, func(v vmi.VMI) bool { return !names.Has(v.Name) || v.ForeignCluster(clusterName) != "" })
	if err == nil && len(vms) == 0 && len(names) > 0 {
		err = fmt.Errorf("no node of %s is a VM in namespace %s; check --context, --infra-namespace and --cluster-name", o.userName, infra.Namespace)
	}
	return vms, err
}

// findCluster reads the UserCluster, or drafts one and has the API server check it.
func (o *onboarding) findCluster(ctx context.Context, infra *connect.Infra, flags *connect.Flags) (err error) {
	namespace := infra.Namespace
	o.cluster, err = lookup.Find[v1alpha1.UserCluster](ctx, o.infra, client.ObjectKey{Namespace: namespace, Name: o.name})
	switch o.existed = o.cluster != nil; {
	case meta.IsNoMatchError(err):
		return errors.New("the infra cluster has no UserCluster CRD; install the hub first")
	case err != nil:
		return fmt.Errorf("UserCluster %s cannot be read: %w", o.name, err)
	case o.existed && o.cluster.DeletionTimestamp != nil:
		return fmt.Errorf("UserCluster %s is being deleted; wait until it is gone", o.name)
	case o.existed && o.cluster.Spec.KubeconfigSecretRef == nil:
		return fmt.Errorf("UserCluster %s exists, and uses a ManifestWork or Cluster API's own Secret, so it needs no onboarding", o.name)
	case o.existed:
		_, err := o.ownVMs(ctx, infra, o.cluster.ClusterName())
		return err
	}
	vms, err := o.ownVMs(ctx, infra, flags.ClusterName)
	if err != nil {
		return err
	}
	o.cluster = &v1alpha1.UserCluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "UserCluster"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: o.name, Labels: o.labels},
		Spec: v1alpha1.UserClusterSpec{
			KubeconfigSecretRef: &v1alpha1.SecretKeyReference{Name: v1alpha1.ObjectName(o.name), Key: "kubeconfig"},
			MachineNamespace:    v1alpha1.NamespaceName(flags.MachineNamespace),
		},
	}
	if err := cmp.Or(o.nameAfter(vms, flags.ClusterName), o.addPolicy(ctx)); err != nil {
		return err
	}
	if err := o.infra.Create(ctx, o.cluster.DeepCopy(), client.DryRunAll); err != nil {
		return fmt.Errorf("the infra cluster would refuse the UserCluster: %w", err)
	}
	return nil
}

// nameAfter takes the cluster's name from its VMs' labels, since the hub ignores VMs that name another.
func (o *onboarding) nameAfter(vms []vmi.VMI, given string) error {
	names := sets.New(given)
	for i := range vms {
		names.Insert(cmp.Or(vms[i].ClusterID, vms[i].ClusterName))
	}
	if names.Delete(""); len(names) > 1 {
		return fmt.Errorf("VMs of the clusters %s are named like the nodes; say which are theirs with --cluster-name", phrase.Names(sets.List(names)))
	}
	name, _ := names.PopAny()
	if slices.ContainsFunc(vms, func(v vmi.VMI) bool { return v.ClusterAPI }) {
		o.cluster.Spec.ClusterAPI = &v1alpha1.ClusterAPIReference{ClusterName: name}
	} else {
		o.cluster.Spec.ClusterName = name
	}
	return nil
}

func (o *onboarding) addPolicy(ctx context.Context) error {
	var own v1alpha1.EvacuationPolicyList
	if err := o.user.List(ctx, &own); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("the policies of %s cannot be listed: %w", o.userName, err)
	}
	if len(own.Items) > 0 || len(o.strategies) == 0 {
		return nil
	}
	policy := v1alpha1.NamedPolicy{Name: "default"}
	for _, strategy := range o.strategies {
		policy.Spec.Strategies = append(policy.Spec.Strategies, v1alpha1.Strategy(strings.TrimSpace(strategy)))
	}
	o.cluster.Spec.Policies = []v1alpha1.NamedPolicy{policy}
	return nil
}

// checkSecret sees to it that no credential is overwritten but the service account's own. On a second run, the
// hub keeps its address.
func (o *onboarding) checkSecret(ctx context.Context) error {
	ref := o.cluster.KubeconfigSecret()
	stored, err := lookup.Find[corev1.Secret](ctx, o.infra, client.ObjectKey{Namespace: o.cluster.Namespace, Name: string(ref.Name)})
	if err != nil {
		return fmt.Errorf("the Secret %s cannot be read: %w", ref.Name, err)
	}
	if stored != nil {
		token, err := o.token(ctx)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("the hub's token in the user cluster cannot be read: %w", err)
		}
		switch earlier, err := kubeconfig.Untrusted(stored.Data[ref.Key]); {
		case err == nil && token != "" && earlier.Config.BearerToken == token:
			if o.options.server == "" {
				o.server.Server, o.server.TLSServerName = earlier.Config.Host, earlier.Config.ServerName
			}
		case err == nil && o.existed && bytes.Equal(earlier.Config.CAData, o.server.CertificateAuthorityData):
			o.keepsSecret, o.server.Server = true, earlier.Config.Host
			return nil
		default:
			return fmt.Errorf("the Secret %s/%s exists, and is not the hub's kubeconfig of %s; check --context, or choose another name", stored.Namespace, stored.Name, o.userName)
		}
	}
	if err := o.storeKubeconfig(ctx, "none", client.DryRunAll); err != nil {
		return fmt.Errorf("the infra cluster would refuse the Secret: %w", err)
	}
	return nil
}

func (o *onboarding) checkMachineNamespace(ctx context.Context) error {
	if err := o.user.Get(ctx, client.ObjectKey{Name: string(o.cluster.Spec.MachineNamespace)}, &corev1.Namespace{}); err != nil {
		return fmt.Errorf("the namespace of the Machines cannot be read: %w; check --machine-namespace", err)
	}
	return nil
}
