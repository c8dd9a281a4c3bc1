// Package commands_test takes Commands from a published message to their effect
// in the lab. Pub/Sub is the official client's pstest server, and the tests
// themselves act in Flux's place.
package commands_test

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/crds"
)

const (
	clusterID = "eu-1"
	// tools is a namespace with no UserCluster.
	tools = "tools"

	setting = `
apiVersion: v1
kind: Namespace
metadata: {name: tools}
---
apiVersion: evacuator.dev/v1alpha1
kind: UserCluster
metadata: {name: acme, namespace: cluster-acme}
spec:
  kubeconfigSecretRef: {name: acme}
  policies: [{name: default, spec: {strategies: [Migrate]}}]
`
	keys = `keys:
- {actor: tickets, actions: [Migrate, Evacuate, Start, Stop, Restart, Reconcile], namespaces: [tools, absent, "cluster-*"], allowForce: true, publicKey: %q}
- {actor: monitoring, actions: [Migrate], namespaces: [tools], publicKey: %q}
`
)

// The tests share one lab and one hub, which serves the UserCluster and every Command without a shard label.
var (
	shared        *lab.Lab
	site          *fixture.Site
	infra         client.Client
	admin         harness.Kubeconfig
	hubKubeconfig harness.Kubeconfig
	emulator      *pstest.Server
	steady        *hub
	keysFile      string
	signers       = map[string]ed25519.PrivateKey{}
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	emulator = pstest.NewServerWithAddress("127.0.0.1:0")
	defer func() { _ = emulator.Close() }()
	// The tests mostly wait, so the number of cores is too low a default.
	if err := errors.Join(os.Setenv("PUBSUB_EMULATOR_HOST", emulator.Addr), flag.Set("test.parallel", "16")); err != nil {
		return err
	}
	ctx := context.Background()
	var builds errgroup.Group
	for _, program := range []string{"hub", "kubectl-evacuator"} {
		builds.Go(func() error {
			_, err := harness.Binary(ctx, program)
			return err
		})
	}
	shared, err = lab.Start(ctx, lab.Options{Dir: os.Getenv("LAB_DIR"), CRDs: crds.Flux(), Tenants: []lab.TenantOptions{{Name: "acme", NoMachines: true}}})
	if err != nil {
		return err
	}
	defer shared.Stop()
	if err := errors.Join(install(ctx), writeKeys(), builds.Wait()); err != nil {
		return err
	}
	if steady, err = startHub(ctx, "steady", hubKubeconfig, "--watch-label-selector=!shard"); err != nil {
		return err
	}
	defer steady.Kill()
	m.Run()
	return nil
}

func install(ctx context.Context) (err error) {
	tenant := shared.Tenants[0]
	admin = harness.Kubeconfig(shared.Infra.Kubeconfig)
	site, err = fixture.Connect(fixture.Options{
		InfraKubeconfig: shared.Infra.Kubeconfig, InfraNamespace: tenant.InfraNamespace, UserKubeconfig: tenant.Kubeconfig, ClusterName: tenant.Name,
	})
	if err != nil {
		return err
	}
	infra = site.Infra
	if err := v1alpha1.AddToScheme(infra.Scheme()); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		if hubKubeconfig, err = harness.SetupHub(ctx, shared.Dir, admin, "commands"); err == nil {
			_, err = admin.KubectlWithInput(ctx, setting, "apply", "--filename=-")
		}
		return err
	})
	group.Go(func() error {
		onboarded := harness.Kubeconfig(filepath.Join(shared.Dir, "acme.kubeconfig"))
		return errors.Join(harness.Kubeconfig(tenant.Kubeconfig).Onboard(ctx, onboarded), admin.PutSecret(ctx, tenant.InfraNamespace, "acme", onboarded))
	})
	group.Go(func() error {
		_, err := site.Scenario("").AddHosts(ctx, 2)
		return errors.Join(err, admin.Apply(ctx, "config/admission/command-origin.yaml"))
	})
	return group.Wait()
}

func keyFileOf(actor string) string { return filepath.Join(shared.Dir, actor+".pem") }

func writeKeys() error {
	public := map[string][]byte{}
	for _, actor := range []string{"tickets", "monitoring", "unrelated"} {
		publicKey, privateKey, keyErr := ed25519.GenerateKey(nil)
		publicDER, publicErr := x509.MarshalPKIXPublicKey(publicKey)
		privateDER, privateErr := x509.MarshalPKCS8PrivateKey(privateKey)
		signers[actor], public[actor] = privateKey, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER})
		err := os.WriteFile(keyFileOf(actor), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateDER}), 0o600)
		if err := errors.Join(keyErr, publicErr, privateErr, err); err != nil {
			return err
		}
	}
	keysFile = filepath.Join(shared.Dir, "keys.yaml")
	return os.WriteFile(keysFile, fmt.Appendf(nil, keys, public["tickets"], public["monitoring"]), 0o600)
}

// hub is a running cmd/hub with a topic and an audit trail of its own.
type hub struct {
	*harness.Manager
	topic, subscription string
	trail               trailFile
}

func startHub(ctx context.Context, name string, kubeconfig harness.Kubeconfig, flags ...string) (h *hub, err error) {
	h = &hub{topic: "projects/ops/topics/" + name, subscription: "projects/ops/subscriptions/" + name, trail: trailFile(filepath.Join(shared.Dir, name+".jsonl"))}
	_, topicErr := emulator.GServer.CreateTopic(ctx, &pubsubpb.Topic{Name: h.topic})
	_, err = emulator.GServer.CreateSubscription(ctx, &pubsubpb.Subscription{Name: h.subscription, Topic: h.topic, AckDeadlineSeconds: 10})
	if err := errors.Join(topicErr, err); err != nil {
		return nil, err
	}
	h.Manager, err = harness.StartHub(ctx, harness.HubOptions{Kubeconfig: kubeconfig, LogFile: filepath.Join(shared.Dir, name+".log"), Flags: append([]string{
		"--enable-commands", "--cluster-id=" + clusterID, "--command-subscription=" + h.subscription,
		"--command-keys-file=" + keysFile, "--command-audit-log=" + string(h.trail),
	}, flags...)})
	return h, err
}
