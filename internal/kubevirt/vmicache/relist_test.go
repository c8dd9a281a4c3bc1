package vmicache

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/evacuator/evacuator/pkg/vmi"
)

// Of three VMIs that were once marked, "deleted" goes while no watch is open.
func TestARelistForgetsTheVMIsThatAreGone(t *testing.T) {
	named := func(name string) vmi.VMI { return vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name}} }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"type":"ADDED","object":{"metadata":{"namespace":"a","name":"first"}}}
			{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"1"}}}
			{"type":"ADDED","object":{"metadata":{"namespace":"a","name":"second"}}}
			{"type":"BOOKMARK","object":{"metadata":{"annotations":{"k8s.io/initial-events-end":"true"}}}}`)
	}))
	defer server.Close()
	pages := &toolscache.ListWatch{ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if options.Continue == "" {
			return &vmi.List{ListMeta: metav1.ListMeta{Continue: "more"}, Items: []vmi.VMI{named("first")}}, nil
		}
		return &vmi.List{Items: []vmi.VMI{named("second")}}, nil
	}}

	for name, relist := range map[string]func(*WithT, *filter){
		"in pages": func(g *WithT, f *filter) {
			for _, page := range []string{"", "more"} {
				g.Expect(f.list(t.Context(), metav1.ListOptions{Continue: page})).To(HaveField("Items", HaveLen(1)))
			}
		},
		"as a stream": func(g *WithT, f *filter) {
			stream, err := f.watch(t.Context(), metav1.ListOptions{SendInitialEvents: new(true)})
			g.Expect(err).NotTo(HaveOccurred())
			g.Eventually(stream.ResultChan(), "10s").Should(BeClosed())
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			f := &filter{lister: pages, server: discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: server.URL}).RESTClient(), wanted: Involved, admitted: map[string]int{}}
			for _, name := range []string{"first", "second", "deleted"} {
				v := named(name)
				v.Mark = "host"
				g.Expect(f.admits(watch.Modified, &v)).To(BeTrue())
			}
			relist(g, f)
			g.Expect(f.admitted).To(And(HaveLen(2), HaveKey("a/first"), HaveKey("a/second")))
		})
	}
}
