package kubevirt

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/cert"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evacuator/evacuator/test/lab/simulator"
)

const (
	namespace   = "kubevirt"
	serviceName = "virt-api"

	evictionPath  = "/evictions"
	vmiPath       = "/vmis"
	migrationPath = "/migrations"
)

// endpoint is where the API server finds the webhooks and the subresources.
type endpoint struct {
	address  *net.TCPAddr
	caBundle []byte
}

// addServer runs the counterpart of virt-api on loopback and registers it.
func (s *simulation) addServer(ctx context.Context) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{serviceName + "." + namespace + ".svc"})
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.Handle(evictionPath, &admission.Webhook{Handler: admission.HandlerFunc(s.admitEviction)})
	mux.Handle(vmiPath, &admission.Webhook{Handler: admitFunc(s.admitVMI)})
	mux.Handle(migrationPath, &admission.Webhook{Handler: admitFunc(s.admitMigration)})
	s.serveSubresources(mux)
	err = s.Manager.Add(&manager.Server{
		Name:            serviceName,
		Listener:        tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS13}),
		ShutdownTimeout: new(100 * time.Millisecond),
		Server: &http.Server{
			Handler:           mux,
			ReadHeaderTimeout: time.Minute,
			ErrorLog:          slog.NewLogLogger(logr.ToSlogHandler(s.Manager.GetLogger()), slog.LevelInfo),
		},
	})
	if err != nil {
		return err
	}

	e := endpoint{address: listener.Addr().(*net.TCPAddr), caBundle: certificate}
	for _, obj := range append(e.webhooks(), e.aggregatedAPI()...) {
		if err := s.Create(ctx, obj); err != nil {
			return err
		}
	}
	return nil
}

func (e endpoint) webhooks() []client.Object {
	guard := func(resource, path string) registrationv1.MutatingWebhook {
		return registrationv1.MutatingWebhook{
			Name:         resource + ".kubevirt.io",
			ClientConfig: e.clientConfig(path),
			Rules:        rules(kubevirtv1.SchemeGroupVersion.Group, resource, registrationv1.Create, registrationv1.Update),
			MatchConditions: []registrationv1.MatchCondition{{
				Name:       "creation-or-outsider",
				Expression: fmt.Sprintf("request.operation == 'CREATE' || request.userInfo.username != %q", user),
			}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}
	}
	meta := metav1.ObjectMeta{Name: serviceName}
	return []client.Object{
		&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []registrationv1.ValidatingWebhook{{
			Name:         "virt-launcher-eviction-interceptor.kubevirt.io",
			ClientConfig: e.clientConfig(evictionPath),
			Rules:        rules(corev1.GroupName, "pods/eviction", registrationv1.Create),
			MatchConditions: []registrationv1.MatchCondition{{
				Name:       "launcher",
				Expression: fmt.Sprintf("request.name.startsWith(%q)", launcherApp),
			}},
			SideEffects:             new(registrationv1.SideEffectClassNoneOnDryRun),
			AdmissionReviewVersions: []string{"v1"},
		}}},
		&registrationv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []registrationv1.MutatingWebhook{
			guard(vmiResource, vmiPath),
			guard("virtualmachineinstancemigrations", migrationPath),
		}},
	}
}

func (e endpoint) clientConfig(path string) registrationv1.WebhookClientConfig {
	return registrationv1.WebhookClientConfig{URL: new("https://" + e.address.String() + path), CABundle: e.caBundle}
}

func rules(group, resource string, operations ...registrationv1.OperationType) []registrationv1.RuleWithOperations {
	return []registrationv1.RuleWithOperations{{
		Operations: operations,
		Rule:       registrationv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{resource}},
	}}
}

// aggregatedAPI goes through an ExternalName Service, because an APIService cannot name a URL.
func (e endpoint) aggregatedAPI() []client.Object {
	return []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
		&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: serviceName},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
		},
		&unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apiregistration.k8s.io/v1",
			"kind":       "APIService",
			"metadata":   map[string]any{"name": "v1." + subresourcesGroup},
			"spec": map[string]any{
				"group":                subresourcesGroup,
				"version":              "v1",
				"groupPriorityMinimum": int64(1000),
				"versionPriority":      int64(15),
				"caBundle":             base64.StdEncoding.EncodeToString(e.caBundle),
				"service":              map[string]any{"namespace": namespace, "name": serviceName, "port": int64(e.address.Port)},
			},
		}},
	}
}

// WaitUntilServing returns once the API server calls the webhooks and proxies the subresources.
func WaitUntilServing(ctx context.Context, infra *simulator.Cluster) error {
	finder, err := discovery.NewDiscoveryClientForConfig(infra.Manager.GetConfig())
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		// A migration without a VMI is refused only by the webhook, so a refusal shows that it is active. The
		// eviction webhook was configured earlier, so it is active too.
		probe := &kubevirtv1.VirtualMachineInstanceMigration{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe"}}
		if !apierrors.IsInvalid(infra.Create(ctx, probe, client.DryRunAll)) {
			return false, nil
		}
		proxyErr := finder.RESTClient().Get().AbsPath(subresourcesPath).Do(ctx).Error()
		_, _, discoveryErr := finder.ServerGroupsAndResources()
		return proxyErr == nil && discoveryErr == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for KubeVirt's webhooks and subresources: %w", err)
	}
	return nil
}
