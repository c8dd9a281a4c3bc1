package drain_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

func TestEvictAsksOnceAndReportsOnlyUnexpectedRefusals(t *testing.T) {
	byBudget := &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}}}
	for name, test := range map[string]struct {
		response metav1.Status
		unready  bool
		err      string
	}{
		"it is accepted":                   {response: metav1.Status{Code: http.StatusCreated}},
		"the pod is gone":                  {response: metav1.Status{Code: http.StatusNotFound}},
		"a newer pod has its name":         {response: metav1.Status{Code: http.StatusConflict}},
		"it may have become Ready":         {response: metav1.Status{Code: http.StatusConflict}, unready: true},
		"a PodDisruptionBudget refuses it": {response: metav1.Status{Code: http.StatusTooManyRequests, Details: byBudget}},
		"a webhook refuses it": {
			response: metav1.Status{Code: http.StatusTooManyRequests, Message: "a backup is running"},
			err:      "The eviction of pod shop/web-1 was refused: a backup is running",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, received := NewWithT(t), make(chan policyv1.Eviction, 20)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				var eviction policyv1.Eviction
				if err := json.NewDecoder(r.Body).Decode(&eviction); err != nil || r.URL.Path != "/api/v1/namespaces/shop/pods/web-1/eviction" {
					t.Errorf("unexpected request to %s: %v", r.URL.Path, err)
				}
				received <- eviction
				status := test.response
				status.APIVersion, status.Kind, status.Status = "v1", "Status", metav1.StatusFailure
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(int(status.Code))
				_ = json.NewEncoder(w).Encode(status)
			}))
			defer server.Close()

			core := corev1client.NewForConfigOrDie(&rest.Config{Host: server.URL})
			err := drain.Evict(t.Context(), core, []workload.Pod{{
				NamespacedName: types.NamespacedName{Namespace: "shop", Name: "web-1"}, UID: "uid-1", Ready: !test.unready, Object: pod("web-1", "metadata: {resourceVersion: '7'}"),
			}})
			if test.err == "" {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(MatchError(test.err))
			}
			g.Expect(received).To(HaveLen(1))
			want := metav1.NewUIDPreconditions("uid-1")
			if test.unready {
				want.ResourceVersion = new("7")
			}
			g.Expect((<-received).DeleteOptions.Preconditions).To(Equal(want))
		})
	}
}
