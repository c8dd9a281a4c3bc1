package fleet

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/test/lab/controlplane"
)

func TestAClusterThatExceedsOneResponseIsReadWhole(t *testing.T) {
	const nodes, nodeBytes = 34, 1 << 20
	g, ctx := NewWithT(t), t.Context()
	server, err := controlplane.Start(ctx, controlplane.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer server.Stop()
	hub, err := newConnection(&kubeconfig.Kubeconfig{Config: server.Config}, func() {})
	g.Expect(err).NotTo(HaveOccurred())
	defer hub.transport.close()
	live, err := client.New(hub.config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	var creations errgroup.Group
	creations.SetLimit(4)
	for i := range nodes {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("node-%02d", i), Labels: map[string]string{"even": fmt.Sprint(i%2 == 0)}}}
		node.Status.Images = []corev1.ContainerImage{{Names: []string{strings.Repeat("x", nodeBytes)}}}
		creations.Go(func() error { return live.Create(ctx, node) })
	}
	g.Expect(creations.Wait()).To(Succeed())

	var list corev1.NodeList
	names := func(options ...client.ListOption) (names []string, err error) {
		err = InPages(live).List(ctx, &list, options...)
		for i := range list.Items {
			names = append(names, list.Items[i].Name)
		}
		return names, err
	}
	g.Expect(live.List(ctx, &list)).To(MatchError(errResponseTooLarge))
	g.Expect(names()).To(And(HaveLen(nodes), ContainElements("node-00", "node-33")))
	g.Expect(names(client.MatchingLabels{"even": "true"})).To(And(HaveLen(nodes/2), Not(ContainElement("node-01"))))
	g.Expect(names(client.MatchingFields{metav1.ObjectNameField: "node-07"})).To(ConsistOf("node-07"))
	g.Expect(names(client.Limit(1))).To(ConsistOf("node-00"))
	metadata := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
	g.Expect(live.Get(ctx, client.ObjectKey{Name: "node-00"}, metadata)).To(Succeed(), "this client would ask for protobuf")
	g.Expect(pagingReader{live, nodes * nodeBytes / 2}.List(ctx, &list)).To(MatchError(errListTooLarge))

	for _, streaming := range []bool{true, false} {
		t.Run(fmt.Sprint("a cache counts only what it keeps, with streaming lists ", streaming), func(t *testing.T) {
			clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, streaming)
			limit := &cacheLimit{maxBytes: nodeBytes, exceeded: func(err error) { t.Error(err) }}
			source := toolscache.NewListWatchFromClient(corev1client.NewForConfigOrDie(hub.config).RESTClient(), "nodes", "", fields.Everything())
			informer := limit.newInformer(source, &corev1.Node{}, 0, nil)
			NewWithT(t).Expect(informer.SetTransform(observe.CacheOptions("").DefaultTransform)).To(Succeed())
			go informer.RunWithContext(t.Context())
			NewWithT(t).Eventually(informer.GetStore().ListKeys, "5m").Should(HaveLen(nodes))
		})
	}
}
