package annotation_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestAWriteCountsAsDoneOnlyIfThe404IsTheVMIs(t *testing.T) {
	for name, c := range map[string]struct {
		contentType, body string
		done              bool
	}{
		"the VMI is gone":          {"application/json", `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"NotFound","code":404,"details":{"name":"w1"}}`, true},
		"the server is not up yet": {"text/plain", "404 page not found", false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.contentType)
				w.WriteHeader(http.StatusNotFound)
				_, _ = w.Write([]byte(c.body))
			}))
			defer server.Close()
			infra, err := vmi.NewClient(&rest.Config{Host: server.URL})
			g.Expect(err).NotTo(HaveOccurred())

			err = annotation.WriteStatus(t.Context(), infra, &vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: "t1", Name: "w1"}}, nil)
			g.Expect(err == nil).To(Equal(c.done), "error: %v", err)
		})
	}
}
