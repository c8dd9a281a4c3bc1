package fleet

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

func jsonSize(text string) (size int) {
	var scanner jsonScanner
	for _, next := range []byte(text) {
		added, _ := scanner.scan(next)
		size += added
	}
	return size
}

// entries returns JSON members with distinct keys.
func entries(count int, value string) string {
	all := make([]string, count)
	for i := range all {
		all[i] = fmt.Sprintf(`"%x":%s`, i, value)
	}
	return strings.Join(all, ",")
}

// Each reply is as short as it can be for what it decodes to. Slices grow in steps, hence the factor of two.
func TestNoReplyDecodesToMuchMoreThanItsEstimate(t *testing.T) {
	const count = 5000
	elements := func(element string) string { return strings.Repeat(element+",", count) + element }
	for name, c := range map[string]struct {
		into any
		text string
	}{
		"empty Pods":                {&corev1.PodList{}, `{"items":[` + elements(`{}`) + `]}`},
		"nulls for Pods":            {&corev1.PodList{}, `{"items":[` + elements(`null`) + `]}`},
		"after an escaped quote":    {&corev1.PodList{}, `{"kind":"\"\\","items":[` + elements(`{}`) + `]}`},
		"empty Evacuations":         {&v1alpha1.EvacuationList{}, `{"items":[` + elements(`{}`) + `]}`},
		"empty containers":          {&corev1.Pod{}, `{"spec":{"containers":[` + elements(`{}`) + `]}}`},
		"quantities":                {&corev1.Node{}, `{"status":{"allocatable":{` + entries(count, `0`) + `}}}`},
		"small maps of no one type": {&unstructured.Unstructured{}, `{"kind":"A",` + entries(count, `{"a":{}}`) + `}`},
	} {
		g := NewWithT(t)
		g.Expect(json.Unmarshal([]byte(c.text), c.into)).To(Succeed(), name)
		g.Expect(memorySize(c.into)).To(And(BeNumerically(">", 10*len(c.text)), BeNumerically("<", 2*jsonSize(c.text))), name)
	}
}

// coreClient returns a client that reaches the handler through the hub's transport.
func coreClient(t *testing.T, handler http.HandlerFunc) *corev1client.CoreV1Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	own, err := newTransport(&rest.Config{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return corev1client.NewForConfigOrDie(&rest.Config{Host: server.URL, Transport: own, QPS: -1})
}

func TestAShortReplyThatWouldDecodeToTooMuchIsRefused(t *testing.T) {
	const pods = 200_000
	asJSON := `{"kind":"PodList","apiVersion":"v1","items":[` + strings.Repeat("{},", pods) + `{}]}`
	for name, c := range map[string]struct {
		contentType, body string
		want              OmegaMatcher
	}{
		"JSON":     {runtime.ContentTypeJSON, asJSON, MatchError(errResponseTooLarge)},
		"protobuf": {runtime.ContentTypeProtobuf, "k8s\x00", MatchError(ContainSubstring("text/plain"))},
		"YAML":     {runtime.ContentTypeYAML, "kind: PodList\napiVersion: v1\nitems:\n" + strings.Repeat("-\n", pods), MatchError(ContainSubstring("text/plain"))},
	} {
		_, err := coreClient(t, func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Content-Type", c.contentType)
			_, _ = out.Write([]byte(c.body))
		}).Pods("").List(t.Context(), metav1.ListOptions{})
		NewWithT(t).Expect(err).To(c.want, name)
	}
}

func TestEachEventOfAJSONWatchIsMeasuredByItself(t *testing.T) {
	const events = 5
	event := func(images int) string {
		return `{"type":"ADDED","object":{"kind":"Node","apiVersion":"v1","status":{"images":[` + strings.Repeat("{},", images) + "{}]}}}\n"
	}
	fitting, exceeded := maxDecodedBytes/elementBytes/3, make(chan error, 1)
	nodes, err := coreClient(t, func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = out.Write([]byte(strings.Repeat(event(fitting), events) + event(4*fitting)))
	}).Nodes().Watch(onTooLarge(t.Context(), func(err error) { exceeded <- err }), metav1.ListOptions{})
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	defer nodes.Stop()
	for range events {
		g.Expect((<-nodes.ResultChan()).Object).To(BeAssignableToTypeOf(&corev1.Node{}))
	}
	g.Eventually(exceeded, "1m").Should(Receive(MatchError(errResponseTooLarge)))
}
