package access_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/process/access"
)

func TestCheckerCachesResultsButNotErrors(t *testing.T) {
	g := NewWithT(t)
	evict := access.Right{Verb: "create", Group: "policy", Resource: "pods", Subresource: "eviction", Namespace: "web", Name: "web-0"}
	var up atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review authorizationv1.SelfSubjectAccessReview
		if json.NewDecoder(r.Body).Decode(&review) != nil || !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		review.Status.Allowed = *review.Spec.ResourceAttributes == authorizationv1.ResourceAttributes{
			Verb: "create", Group: "policy", Resource: "pods", Subresource: "eviction", Namespace: "web", Name: "web-0",
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}))
	defer server.Close()
	checker, err := access.NewChecker(&rest.Config{Host: server.URL, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"}})
	g.Expect(err).NotTo(HaveOccurred())

	_, err = checker.Missing(t.Context(), []access.Right{evict})
	g.Expect(err).To(MatchError(HavePrefix("asking for the right to create pods.policy/eviction in namespace web: ")))

	for _, serving := range []bool{true, false} {
		up.Store(serving)
		g.Expect(checker.Missing(t.Context(), append(access.Lease(), evict))).To(Equal(access.Lease()))
	}
}
