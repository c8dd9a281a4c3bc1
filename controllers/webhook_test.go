package controllers_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// webhook is a fail-open admission webhook for one tenant's objects.
type webhook struct {
	// calls counts the requests that it has hung on or refused.
	calls atomic.Int32
	off   atomic.Bool
}

// hang never responds.
func hang(request *http.Request) *metav1.Status {
	<-request.Context().Done()
	return nil
}

// refuse never repeats a message.
func refuse(code int32, reason metav1.StatusReason) func(*http.Request) *metav1.Status {
	var refusals atomic.Int32
	return func(*http.Request) *metav1.Status {
		return &metav1.Status{Code: code, Reason: reason, Message: fmt.Sprint("not today, ticket ", refusals.Add(1))}
	}
}

// addWebhook returns once the API server calls the webhook. It sees only the operator's writes.
func (tn *tenant) addWebhook(c client.Client, timeoutSeconds int32, judge func(*http.Request) *metav1.Status, resources ...string) *webhook {
	tn.t.Helper()
	hook := &webhook{}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		// The server notices that a client has hung up only once the whole body has been read.
		if body, err := io.ReadAll(request.Body); err != nil || json.Unmarshal(body, &review) != nil {
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID}
		switch {
		case review.Request.Resource.Resource == "configmaps":
		case hook.off.Load():
			review.Response.Allowed = true
		default:
			hook.calls.Add(1)
			review.Response.Result = judge(request)
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	tn.t.Cleanup(server.Close)
	configuration := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: tn.name}, Webhooks: []registrationv1.ValidatingWebhook{{
		Name:         "policy.example.com",
		ClientConfig: registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.OperationAll},
			Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: append(resources, "configmaps")},
		}},
		MatchConditions: []registrationv1.MatchCondition{{
			Name: "tenant", Expression: fmt.Sprintf("request.userInfo.username == %[1]q || request.resource.resource == 'configmaps' && request.name == %[1]q", tn.name),
		}},
		FailurePolicy: new(registrationv1.Ignore), TimeoutSeconds: &timeoutSeconds,
		SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
	}}}
	tn.create(c, configuration)
	tn.Eventually(func() error {
		return c.Create(tn.t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: tn.name}}, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("denied the request")))
	return hook
}
