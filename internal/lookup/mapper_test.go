package lookup_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/lookup"
)

func TestTheMapperRemembersAKindButNotItsAbsence(t *testing.T) {
	var status atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		out.WriteHeader(int(status.Load()))
		_, _ = io.WriteString(out, map[string]string{
			"/api/v1":              `{"resources":[{"name":"nodes/status","kind":"Node"},{"name":"nodes","kind":"Node"}]}`,
			"/apis/example.com/v2": `{"resources":[{"name":"mice","kind":"Mouse","namespaced":true}]}`,
		}[request.URL.Path])
	}))
	defer server.Close()
	g, mouse := NewWithT(t), schema.GroupKind{Group: "example.com", Kind: "Mouse"}
	mapper, err := lookup.NewSmallMapper(&rest.Config{Host: server.URL}, server.Client())
	g.Expect(err).NotTo(HaveOccurred())
	mice := And(HaveField("Resource.Resource", "mice"), HaveField("Scope", meta.RESTScopeNamespace))

	for code, isAbsent := range map[int64]bool{http.StatusNotFound: true, http.StatusServiceUnavailable: false} {
		status.Store(code)
		_, err = mapper.RESTMapping(mouse, "v2")
		g.Expect(err).To(HaveOccurred())
		g.Expect(meta.IsNoMatchError(err)).To(Equal(isAbsent))
	}
	status.Store(http.StatusOK)
	g.Expect(mapper.RESTMapping(mouse, "v2")).To(mice)
	g.Expect(mapper.RESTMapping(schema.GroupKind{Group: mouse.Group, Kind: "MouseList"}, "v2")).To(mice)
	g.Expect(mapper.RESTMapping(schema.GroupKind{Kind: "Node"}, "v1")).To(And(HaveField("Resource.Resource", "nodes"), HaveField("Scope", meta.RESTScopeRoot)))
	status.Store(http.StatusServiceUnavailable)
	g.Expect(mapper.RESTMapping(mouse, "v2")).To(mice)
}
