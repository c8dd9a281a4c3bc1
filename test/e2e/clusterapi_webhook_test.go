package e2e

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/test/fixture"
)

// holdTheSetsWrites delays the set controller's writes to the pool's Machines, by a webhook.
func (s *scene) holdTheSetsWrites(p *pool) (held *atomic.Bool, release func()) {
	s.t.Helper()
	held, released := &atomic.Bool{}, make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	server := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(in.Body).Decode(&review); err != nil {
			http.Error(out, err.Error(), http.StatusBadRequest)
			return
		}
		if strings.Contains(string(review.Request.Options.Raw), "capi-machineset") {
			held.Store(true)
			<-released
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(out).Encode(review)
	}))
	s.t.Cleanup(server.Close)
	s.t.Cleanup(release)
	s.must(s.Management.Create(s.ctx, &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: p.Name},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name:                    "hold.lab.evacuator.dev",
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(30)),
			FailurePolicy:           new(registrationv1.Ignore),
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{fixture.PoolLabel: p.Name}},
			ClientConfig: registrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{clusterv1.GroupVersion.Group}, APIVersions: []string{"*"}, Resources: []string{"machines"}},
			}},
		}},
	}))
	return held, release
}
