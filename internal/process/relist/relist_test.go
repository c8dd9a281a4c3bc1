package relist_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/evacuator/evacuator/internal/process/relist"
)

// server has one Node, and like an API server accepts a watch from any version.
type server struct {
	mu            sync.Mutex
	node, version string
	refusals      int
	watches       chan *watch.FakeWatcher
}

func (s *server) refuse() error {
	if s.refusals == 0 {
		return nil
	}
	s.refusals--
	return fmt.Errorf("dial: %w", syscall.ECONNREFUSED)
}

func (s *server) list(context.Context, metav1.ListOptions) (runtime.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: s.version}, Items: []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: s.node}}}}, s.refuse()
}

func (s *server) watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if options.SendInitialEvents != nil {
		return nil, errors.New("it streams no lists")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refuse(); err != nil {
		return nil, err
	}
	events := watch.NewFake()
	s.watches <- events
	return events, nil
}

func TestAnInformerWhoseWatchEnds(t *testing.T) {
	for name, test := range map[string]struct {
		version  string
		refusals int
		want     string
	}{
		"resumes if the version is the same":                    {version: "1000", want: "before"},
		"resumes if the version has risen":                      {version: "1001", want: "before"},
		"resumes if the version is no number":                   {version: "opaque", want: "before"},
		"lists again if the version has gone back":              {version: "999", want: "after"},
		"lists again if the server was away, whatever it shows": {version: "1001", refusals: 1, want: "after"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, s := NewWithT(t), &server{node: "before", version: "900", watches: make(chan *watch.FakeWatcher, 2)}
			informer := relist.AfterRestore(nil)(&toolscache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}, &corev1.Node{}, 0, nil)
			go informer.RunWithContext(t.Context())
			var first *watch.FakeWatcher
			g.Eventually(s.watches, "1m").Should(Receive(&first))
			first.Modify(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "before", ResourceVersion: "1000"}})

			s.mu.Lock()
			s.node, s.version, s.refusals = "after", test.version, test.refusals
			s.mu.Unlock()
			first.Stop()

			var second *watch.FakeWatcher
			g.Eventually(s.watches, "1m").Should(Receive(&second))
			// Events are handled in order, so any list has been once this one has.
			second.Add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "last", ResourceVersion: "2000"}})
			g.Eventually(informer.GetStore().ListKeys, "1m").Should(ContainElement("last"))
			g.Expect(informer.GetStore().ListKeys()).To(ConsistOf(test.want, "last"))
		})
	}
}
