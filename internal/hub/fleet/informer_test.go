package fleet

import (
	"context"
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
	toolscache "k8s.io/client-go/tools/cache"
)

// Both informers get the same story, so that ours is held to what client-go's does.
func TestTheInformerTellsItsHandlersWhatClientGosWould(t *testing.T) {
	clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, false)
	node := func(name, version string) corev1.Node {
		return corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
	}
	for name, newInformer := range map[string]func(toolscache.ListerWatcher) toolscache.SharedIndexInformer{
		"ours": func(source toolscache.ListerWatcher) toolscache.SharedIndexInformer {
			return (&cacheLimit{maxBytes: maxCacheBytes}).newInformer(source, &corev1.Node{}, 0, toolscache.Indexers{})
		},
		"client-go's": func(source toolscache.ListerWatcher) toolscache.SharedIndexInformer {
			return toolscache.NewSharedIndexInformer(source, &corev1.Node{}, 0, toolscache.Indexers{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, lists, watches, told := NewWithT(t), make(chan []corev1.Node), make(chan *watch.RaceFreeFakeWatcher), make(chan string, 10)
			informer := newInformer(&toolscache.ListWatch{
				ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
					if items := <-lists; items != nil {
						return &corev1.NodeList{Items: items}, nil
					}
					return nil, errors.New("down")
				},
				WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
					opened := watch.NewRaceFreeFake()
					watches <- opened
					return opened, nil
				},
			})
			expect := func(events ...string) {
				t.Helper()
				got := make([]string, len(events))
				for i := range got {
					g.Eventually(told, "1m").Should(Receive(&got[i]))
				}
				g.Expect(got).To(ConsistOf(events))
			}
			g.Expect(informer.SetWatchErrorHandlerWithContext(func(context.Context, *toolscache.Reflector, error) { told <- "error" })).To(Succeed())
			go informer.RunWithContext(t.Context())
			lists <- nil
			expect("error")
			g.Expect(informer.HasSynced()).To(BeFalse())
			lists <- []corev1.Node{node("a", "1"), node("b", "1")}
			events := <-watches
			g.Eventually(informer.HasSynced, "1m").Should(BeTrue())

			g.Expect(informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
				AddFunc: func(added any, initial bool) { told <- fmt.Sprint("add ", added.(*corev1.Node).Name, " ", initial) },
				UpdateFunc: func(before, after any) {
					told <- fmt.Sprint("update ", before.(*corev1.Node).ResourceVersion, " to ", after.(*corev1.Node).ResourceVersion)
				},
				DeleteFunc: func(deleted any) {
					key, _ := toolscache.DeletionHandlingMetaNamespaceKeyFunc(deleted)
					told <- fmt.Sprintf("delete %s %T", key, deleted)
				},
			})).NotTo(BeNil())
			expect("add a true", "add b true")
			events.Modify(new(node("a", "2")))
			events.Add(new(node("c", "3")))
			events.Delete(new(node("b", "4")))
			expect("update 1 to 2", "add c false", "delete b *v1.Node")

			events.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
			lists <- []corev1.Node{node("a", "5"), node("d", "6")}
			<-watches
			expect("update 2 to 5", "add d false", "delete c cache.DeletedFinalStateUnknown")
			g.Expect(informer.GetStore().ListKeys()).To(ConsistOf("a", "d"))
		})
	}
}
