package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// nodeWatch writes a watch of Nodes as an API server does. Each Node has 1 MiB.
type nodeWatch struct {
	out     http.ResponseWriter
	version *atomic.Int64
}

func (w nodeWatch) send(event watch.EventType, name string) {
	annotations := map[string]string{"padding": strings.Repeat("x", 1<<20)}
	if event == watch.Bookmark {
		annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
	}
	w.sendNode(event, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: strconv.FormatInt(w.version.Add(1), 10), Annotations: annotations}})
}

func (w nodeWatch) sendNode(event watch.EventType, node *corev1.Node) {
	node.APIVersion, node.Kind = "v1", "Node"
	// A fault in the encoding would fail the test, and a write fails once the client has had enough.
	_ = json.NewEncoder(w.out).Encode(metav1.WatchEvent{Type: string(event), Object: runtime.RawExtension{Object: node}})
	w.out.(http.Flusher).Flush()
}

func (w nodeWatch) add(prefix string, count int) {
	for i := range count {
		w.send(watch.Added, fmt.Sprint(prefix, i))
	}
}

func TestTheCachesAreLimitedByWhatTheyHold(t *testing.T) {
	const fitting = 4
	// Each case serves the nth watch, and returns whether to keep it open. A Node named last ends a healthy one.
	for name, c := range map[string]struct {
		serve    func(w nodeWatch, nth int64) (keepOpen bool)
		exceeded string
	}{
		"changes without end": {serve: func(w nodeWatch, nth int64) bool {
			w.send(watch.Bookmark, "")
			for range maxResponseBytes>>20 + fitting {
				w.send(watch.Modified, "a")
			}
			if nth == 1 {
				w.send(watch.Added, "last")
			}
			return true
		}},
		"Nodes come and go": {serve: func(w nodeWatch, _ int64) bool {
			w.send(watch.Bookmark, "")
			for i := range 2 * fitting {
				w.send(watch.Added, strconv.Itoa(i))
				w.send(watch.Deleted, strconv.Itoa(i))
			}
			w.send(watch.Added, "last")
			return true
		}},
		"Nodes went while the watch was down": {serve: func(w nodeWatch, nth int64) bool {
			w.add(fmt.Sprint(nth, "-"), fitting-1)
			if nth == 1 {
				return false
			}
			w.send(watch.Bookmark, "")
			w.send(watch.Added, "last")
			return true
		}},
		"too many at the start": {exceeded: "its Nodes", serve: func(w nodeWatch, _ int64) bool {
			w.add("a", fitting+1)
			return true
		}},
		"too many later": {exceeded: "its Nodes", serve: func(w nodeWatch, _ int64) bool {
			w.send(watch.Bookmark, "")
			w.add("a", fitting+1)
			return true
		}},
		"a short event that decodes to too much": {exceeded: "a response", serve: func(w nodeWatch, _ int64) bool {
			w.sendNode(watch.Added, &corev1.Node{Spec: corev1.NodeSpec{Taints: make([]corev1.Taint, maxDecodedBytes/elementBytes)}})
			return true
		}},
		"an event without end": {exceeded: "a response", serve: func(w nodeWatch, _ int64) bool {
			_, _ = fmt.Fprintf(w.out, `{"type": "%s`, strings.Repeat("x", maxResponseBytes))
			w.out.(http.Flusher).Flush()
			return true
		}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var version, watches atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
				out.Header().Set("Content-Type", runtime.ContentTypeJSON)
				if c.serve(nodeWatch{out, &version}, watches.Add(1)) {
					<-request.Context().Done()
				}
			}))
			defer server.Close()
			own, err := newTransport(&rest.Config{})
			g.Expect(err).NotTo(HaveOccurred())
			client, err := corev1client.NewForConfig(&rest.Config{Host: server.URL, Transport: own})
			g.Expect(err).NotTo(HaveOccurred())

			ctx, abort := context.WithCancelCause(t.Context())
			defer abort(nil)
			limit := &cacheLimit{maxBytes: fitting<<20 + 1<<19, exceeded: abort}
			informer := limit.newInformer(toolscache.NewListWatchFromClient(client.RESTClient(), "nodes", "", fields.Everything()), &corev1.Node{}, 0, nil)
			go informer.RunWithContext(ctx)

			if c.exceeded == "" {
				g.Eventually(informer.GetStore().ListKeys, "5m").Should(ContainElement("last"))
				g.Expect(context.Cause(ctx)).To(Succeed())
				return
			}
			g.Eventually(ctx.Done(), "5m").Should(BeClosed())
			g.Expect(Failed(v1alpha1.UserClusterUnreachable, "read", context.Cause(ctx))).To(
				And(HaveField("Reason", v1alpha1.UserClusterTooLarge), HaveField("Message", ContainSubstring(c.exceeded))))
		})
	}
}

func TestAListThatRepeatsOneObjectWithoutEndIsCutOff(t *testing.T) {
	var exceeded error
	source := &measuredSource{
		limit: &cacheLimit{maxBytes: 4 << 20, exceeded: func(err error) { exceeded = err }}, sizes: map[toolscache.ObjectName]int{},
		next: &toolscache.ListWatch{ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
			same := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "same", Annotations: map[string]string{"padding": strings.Repeat("x", 1<<20)}}}
			return &corev1.NodeList{ListMeta: metav1.ListMeta{Continue: "more"}, Items: []corev1.Node{same}}, nil
		}},
	}
	g := NewWithT(t)
	g.Expect(source.list(t.Context(), metav1.ListOptions{})).Error().To(MatchError(ContainSubstring("its Nodes")))
	g.Expect(exceeded).To(HaveOccurred())
}
