// Package clusterapi runs Cluster API and its KubeVirt provider in a cluster of the lab.
// Their controllers, webhooks and CRDs are the real ones.
package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/pki"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

const (
	coreProgram     = "clusterapi"
	providerProgram = "clusterapi-kubevirt"

	startTimeout = 2 * time.Minute
)

// Management is a running management cluster.
type Management struct {
	*controlplane.Cluster

	client client.Client

	mu      sync.Mutex
	v1beta1 *V1beta1
}

// Start starts a control plane with Cluster API in it. The context bounds only the start.
func Start(ctx context.Context, opts controlplane.Options) (*Management, error) {
	manifests, err := loadManifests(coreProgram, providerProgram)
	if err != nil {
		return nil, err
	}
	// The CRDs name the webhooks' port, so it is held until the program can take it.
	reserved, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("finding a port for Cluster API's webhooks: %w", err)
	}
	authority := pki.NewCA()
	manifests.pointWebhooksAt("https://"+reserved.Addr().String(), authority.CertPEM)

	opts.CRDs = append(manifests.crds, opts.CRDs...)
	cluster, err := controlplane.Start(ctx, opts)
	_ = reserved.Close()
	if err != nil {
		return nil, err
	}
	m := &Management{Cluster: cluster}
	if err := m.run(ctx, manifests.webhooks, reserved.Addr().(*net.TCPAddr).Port, authority.Server()); err != nil {
		m.Stop()
		return nil, fmt.Errorf("starting Cluster API: %w", err)
	}
	return m, nil
}

func (m *Management) run(ctx context.Context, webhooks []client.Object, port int, certificate *pki.Pair) (err error) {
	if m.client, err = client.New(m.Config, client.Options{Scheme: simulator.Scheme()}); err != nil {
		return err
	}
	for _, configuration := range webhooks {
		if err := m.client.Create(ctx, configuration); err != nil {
			return err
		}
	}
	if err := certificate.Write(filepath.Join(m.dir(), "tls")); err != nil {
		return err
	}
	kubeconfig := "--kubeconfig=" + m.Kubeconfig
	core, err := m.Run(coreProgram, kubeconfig, "--webhook-port="+strconv.Itoa(port), "--webhook-cert-dir="+m.dir())
	if err != nil {
		return err
	}
	if _, err := m.Run(providerProgram, kubeconfig); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return core.WaitUntil(ctx, m.checkWebhooks)
}

// checkWebhooks returns nil once the API server calls the webhooks, and they answer.
func (m *Management) checkWebhooks(ctx context.Context) error {
	probe := &clusterv1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "probe"},
		Spec:       clusterv1.MachineHealthCheckSpec{ClusterName: "probe", Selector: metav1.LabelSelector{MatchLabels: map[string]string{"probe": ""}}},
	}
	if err := m.client.Create(ctx, probe, client.DryRunAll); err != nil {
		return err
	}
	if probe.Labels[clusterv1.ClusterNameLabel] == "" {
		return errors.New("the API server does not call the webhooks yet")
	}
	return nil
}

func (m *Management) dir() string { return filepath.Dir(m.Kubeconfig) }

// Stop ends the cluster and all that runs in it. It may be called twice.
func (m *Management) Stop() {
	m.Cluster.Stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.v1beta1 != nil {
		_ = m.v1beta1.server.Close()
	}
}
