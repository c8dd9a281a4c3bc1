package kkp_test

import (
	"io"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func TestDeleted(t *testing.T) {
	const object = `{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": {"name": "t1"`
	for name, c := range map[string]struct {
		code           int
		body           string
		deleted, fails bool
	}{
		"running":       {code: 200, body: object + `}}`},
		"being deleted": {code: 200, body: object + `, "deletionTimestamp": "2027-01-09T04:00:00Z"}}`, deleted: true},
		"gone":          {code: 404, body: `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404, "details": {"name": "t1"}}`, deleted: true},
		"no seed":       {code: 404, body: "404 page not found", fails: true},
		"down":          {code: 503, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			deleted, err := seed(t, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.code)
				_, _ = io.WriteString(w, c.body)
			}).Deleted(t.Context())
			g.Expect(deleted).To(Equal(c.deleted))
			g.Expect(err != nil).To(Equal(c.fails), "error: %v", err)
		})
	}
}
