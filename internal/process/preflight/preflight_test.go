package preflight_test

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/preflight"
)

// cluster stands in for an API server, since a real one cannot be held in most of these states.
type cluster struct {
	// readyz is the status of /readyz, if not 200.
	readyz int
	// absent are resources, and denied are verbs with a resource.
	absent, denied []string
	// refusesTokens answers 401 to every request that has one.
	refusesTokens bool
}

var served = map[string][]string{
	"/apis/evacuator.dev/v1alpha1":  {"evacuations", "evacuationpolicies"},
	"/apis/cluster.k8s.io/v1alpha1": {"machines", "machinesets", "machinedeployments"},
	"/apis/kubevirt.io/v1":          {"virtualmachineinstances"},
}

func (c cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	var list metav1.APIResourceList
	for _, resource := range served[r.URL.Path] {
		if !slices.Contains(c.absent, resource) {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: resource})
		}
	}
	var review authorizationv1.SelfSubjectAccessReview
	switch {
	case c.refusesTokens && r.Header.Get("Authorization") != "":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/readyz":
		w.WriteHeader(max(c.readyz, http.StatusOK))
	case len(list.APIResources) > 0:
		_ = json.NewEncoder(w).Encode(list)
	case json.NewDecoder(r.Body).Decode(&review) == nil:
		review.Status.Allowed = !slices.Contains(c.denied, review.Spec.ResourceAttributes.Verb+" "+review.Spec.ResourceAttributes.Resource)
		_ = json.NewEncoder(w).Encode(review)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (c cluster) start(t *testing.T) *rest.Config {
	server := httptest.NewUnstartedServer(c)
	server.Config.ErrorLog, server.EnableHTTP2 = log.New(io.Discard, "", 0), true
	server.StartTLS()
	t.Cleanup(server.Close)
	return &rest.Config{
		Host: server.URL, BearerToken: "token", QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"},
		TLSClientConfig: rest.TLSClientConfig{CAData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})},
	}
}

// outcome says whether the manager would exit or retry on the error, and hides the port.
func outcome(err error, config *rest.Config) string {
	if err == nil {
		return ""
	}
	_, address, _ := strings.Cut(config.Host, "://")
	message := strings.ReplaceAll(err.Error(), address, "api")
	if _, mistake := errors.AsType[*preflight.Mistake](err); mistake {
		return "exit: " + message
	}
	return "retry: " + message
}

func TestUser(t *testing.T) {
	const bind = "; bind the roles in config/rbac/user to this identity"
	machines, writes := served["/apis/cluster.k8s.io/v1alpha1"], []string{"patch nodes", "delete machines", "update leases"}
	for name, test := range map[string]struct {
		cluster cluster
		needs   preflight.UserNeeds
		want    string
	}{
		"fit":              {},
		"readyz is closed": {cluster: cluster{readyz: 403}},
		"starting, with its service accounts not loaded": {
			cluster: cluster{readyz: 500, refusesTokens: true}, want: "retry: user cluster: cannot reach https://api: it is not ready",
		},
		"no Machines": {cluster: cluster{absent: machines, denied: []string{"list machines", "delete machines"}}},
		"Cluster API needs nothing of machine-controller": {
			cluster: cluster{absent: machines[1:], denied: []string{"list machines", "delete machines"}}, needs: preflight.UserNeeds{ClusterAPI: true},
		},
		"dry run": {cluster: cluster{denied: writes}, needs: preflight.UserNeeds{DryRun: true}},
		"rights missing": {
			cluster{denied: writes}, preflight.UserNeeds{MachineNamespace: "pools"},
			"exit: user cluster: this identity may not delete machines.cluster.k8s.io in namespace pools, patch nodes, patch nodes/status" + bind,
		},
		"lease right missing": {
			cluster{denied: writes}, preflight.UserNeeds{DryRun: true, LeaderElect: true},
			"exit: user cluster: this identity may not update leases.coordination.k8s.io in namespace kube-system" + bind,
		},
		"our CRD missing": {
			cluster: cluster{absent: []string{"evacuationpolicies"}},
			want:    "exit: user cluster: the CRD evacuationpolicies.evacuator.dev is missing; install Evacuator's CRDs with kubectl apply -k config/crd",
		},
		"only some Machine CRDs": {
			cluster: cluster{absent: machines[1:]},
			want:    "exit: user cluster: it has Machines but no machinesets or machinedeployments; install all three of machine-controller's CRDs",
		},
		"credentials refused": {
			cluster: cluster{refusesTokens: true},
			want:    "exit: user cluster: https://api does not accept the kubeconfig's credentials; renew its token or certificate",
		},
		"still starting": {cluster: cluster{readyz: 500, denied: writes}, want: "retry: user cluster: cannot reach https://api: it is not ready"},
	} {
		t.Run(name, func(t *testing.T) {
			config := test.cluster.start(t)
			NewWithT(t).Expect(outcome(preflight.User(t.Context(), config, test.needs), config)).To(Equal(test.want))
		})
	}
}

func TestInfra(t *testing.T) {
	const protocol = " does not speak the protocol of that URL; correct the scheme or port of the kubeconfig's server"
	plain := httptest.NewServer(cluster{})
	defer plain.Close()
	changed := func(change func(*rest.Config)) *rest.Config {
		config := cluster{}.start(t)
		change(config)
		return config
	}
	for want, config := range map[string]*rest.Config{
		"the CRD virtualmachineinstances.kubevirt.io is missing; point --infra-kubeconfig at the cluster that runs KubeVirt": cluster{
			absent: []string{"virtualmachineinstances"},
		}.start(t),
		"this identity may not watch virtualmachineinstances.kubevirt.io in namespace tenant; check --infra-namespace, or create a kubeconfig with hack/create-infra-kubeconfig.sh": cluster{
			denied: []string{"watch virtualmachineinstances"},
		}.start(t),
		"https://api" + protocol: {Host: strings.Replace(plain.URL, "http", "https", 1)},
		"http://api" + protocol:  changed(func(c *rest.Config) { c.Host = strings.Replace(c.Host, "https", "http", 1) }),
	} {
		_, err := preflight.Infra(t.Context(), config, "tenant")
		NewWithT(t).Expect(outcome(err, config)).To(Equal("exit: infra cluster: " + want))
	}

	untrusted := changed(func(c *rest.Config) { c.CAData = nil })
	_, err := preflight.Infra(t.Context(), untrusted, "tenant")
	NewWithT(t).Expect(outcome(err, untrusted)).To(MatchRegexp(
		`^exit: infra cluster: the certificate of https://api is not trusted: x509: .*; correct the kubeconfig's server or certificate-authority$`))
}

func TestMissingInfraRightTurnsOffOnlyItsFeature(t *testing.T) {
	config := cluster{denied: []string{"delete virtualmachineinstances"}}.start(t)
	NewWithT(t).Expect(preflight.Infra(t.Context(), config, "tenant")).To(HaveExactElements(And(
		HaveField("Name", "restart"),
		HaveField("Rights", []access.Right{{Verb: "delete", Group: "kubevirt.io", Resource: "virtualmachineinstances", Namespace: "tenant"}}),
	)))
}
