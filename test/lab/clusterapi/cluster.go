package clusterapi

import (
	"context"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/simulator"
)

// ClusterOptions describes a user cluster to Cluster API.
type ClusterOptions struct {
	simulator.Tenant
	// Kubeconfig is the path of the user cluster's.
	Kubeconfig string
	// InfraKubeconfig is empty if the management cluster is the infra cluster.
	InfraKubeconfig string
	// HyperShift names and labels things as HyperShift does.
	HyperShift bool
}

// Cluster says where a user cluster's Cluster and Machines are.
type Cluster struct {
	// ManagementKubeconfig is the path of the management cluster's admin kubeconfig.
	ManagementKubeconfig string
	// Namespace and Name are the Cluster's. With HyperShift the name is the infra ID, and not the tenant's.
	Namespace, Name string
	HyperShift      bool
}

// HyperShiftNamespace is where HyperShift keeps the objects of a HostedCluster in the namespace "clusters".
func HyperShiftNamespace(hostedCluster string) string { return "clusters-" + hostedCluster }

// KubeconfigSecret names the Secret that holds the user cluster's kubeconfig, under the key "value".
func (c *Cluster) KubeconfigSecret() string { return c.Name + "-kubeconfig" }

// BootstrapSecret names the Secret that all the cluster's Machines boot from.
func (c *Cluster) BootstrapSecret() string { return c.Name + "-bootstrap" }

// AddCluster creates a Cluster without Machines, and waits until Cluster API has connected to it. It
// adds a simulator to the tenant's, so call it before they start.
func (m *Management) AddCluster(ctx context.Context, opts ClusterOptions) (*Cluster, error) {
	c := &Cluster{ManagementKubeconfig: m.Kubeconfig, Namespace: opts.InfraNamespace, Name: opts.Name, HyperShift: opts.HyperShift}
	if opts.HyperShift {
		c.Name += "-x7k2p"
	}
	switch {
	case opts.InfraKubeconfig != "" && opts.HyperShift:
		c.Namespace = HyperShiftNamespace(opts.Name)
	case opts.InfraKubeconfig != "":
		c.Namespace = "managed-" + opts.Name
	}
	if err := m.createCluster(ctx, c, opts); err != nil {
		return nil, fmt.Errorf("creating Cluster %s: %w", c.Name, err)
	}
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		var cluster clusterv1.Cluster
		err := m.client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: c.Name}, &cluster)
		return meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterRemoteConnectionProbeCondition), err
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for Cluster API to connect to Cluster %s: %w", c.Name, err)
	}
	return c, addResync(opts.Tenant, m.client)
}

func (m *Management) createCluster(ctx context.Context, c *Cluster, opts ClusterOptions) error {
	if err := m.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Namespace}}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	kubeconfig, err := os.ReadFile(opts.Kubeconfig)
	if err != nil {
		return err
	}
	if err := m.createSecret(ctx, c, c.KubeconfigSecret(), map[string]string{"value": string(kubeconfig)}); err != nil {
		return err
	}
	if err := m.createSecret(ctx, c, c.BootstrapSecret(), map[string]string{"value": "#cloud-config\n"}); err != nil {
		return err
	}
	infrastructure, err := m.createKubevirtCluster(ctx, c, opts)
	if err != nil {
		return err
	}
	controlPlane := Object(ControlPlaneKind, c.Namespace, c.Name)
	if c.HyperShift {
		controlPlane = Object(hostedControlPlaneKind, c.Namespace, opts.Name)
	}
	// Unless the control plane is external, Cluster API drains no node of a cluster without control-plane Machines.
	if err := m.createWithStatus(ctx, controlPlane, `{"initialized":true,"ready":true,"externalManagedControlPlane":true}`); err != nil {
		return err
	}
	return m.client.Create(ctx, &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Name},
		Spec:       clusterv1.ClusterSpec{InfrastructureRef: Reference(infrastructure), ControlPlaneRef: Reference(controlPlane)},
	})
}

// createKubevirtCluster makes one that is managed externally, as HyperShift's are. So the provider
// needs no load balancer, and has no SSH key with which to ask a guest whether it has booted.
func (m *Management) createKubevirtCluster(ctx context.Context, c *Cluster, opts ClusterOptions) (*unstructured.Unstructured, error) {
	cluster := Object(KubevirtClusterKind, c.Namespace, c.Name)
	cluster.SetAnnotations(map[string]string{clusterv1.ManagedByAnnotation: "external"})
	cluster.Object["spec"] = map[string]any{}
	if opts.InfraKubeconfig != "" {
		kubeconfig, err := os.ReadFile(opts.InfraKubeconfig)
		if err != nil {
			return nil, err
		}
		secret := c.Name + "-infra"
		if err := m.createSecret(ctx, c, secret, map[string]string{"kubeconfig": string(kubeconfig), "namespace": opts.InfraNamespace}); err != nil {
			return nil, err
		}
		cluster.Object["spec"] = map[string]any{"infraClusterSecretRef": map[string]any{"namespace": c.Namespace, "name": secret}}
	}
	return cluster, m.createWithStatus(ctx, cluster, `{"ready":true}`)
}

func (m *Management) createSecret(ctx context.Context, c *Cluster, name string, data map[string]string) error {
	return m.client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: c.Name}},
		Type:       clusterv1.ClusterSecretType,
		StringData: data,
	})
}

func (m *Management) createWithStatus(ctx context.Context, obj client.Object, status string) error {
	if err := m.client.Create(ctx, obj); err != nil {
		return err
	}
	return m.client.Status().Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))
}
