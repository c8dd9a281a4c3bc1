package observe_test

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/observe"
)

// numberedReader answers each read, once released, with the number that it had when it began.
type numberedReader struct {
	client.Reader
	mu      sync.Mutex
	reads   int
	release chan struct{}
}

func (r *numberedReader) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	r.mu.Lock()
	r.reads++
	object.SetName(key.Name + strconv.Itoa(r.reads))
	r.mu.Unlock()
	<-r.release
	return nil
}

func TestCallersShareOnlyAReadThatBeginsAfterTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, reader := NewWithT(t), &numberedReader{release: make(chan struct{})}
		shared := observe.Share(reader)
		impatient, giveUp := context.WithCancel(t.Context())
		nodes, errs := make([]corev1.Node, 7), make([]error, 7)
		for i, call := range []struct {
			ctx  context.Context
			name string
		}{{t.Context(), "a"}, {t.Context(), "a"}, {t.Context(), "a"}, {impatient, "a"}, {t.Context(), "a"}, {t.Context(), "a"}, {t.Context(), "b"}} {
			go func() { errs[i] = shared.Get(call.ctx, client.ObjectKey{Name: call.name}, &nodes[i]) }()
			synctest.Wait()
		}
		giveUp()
		synctest.Wait()
		close(reader.release)
		synctest.Wait()

		g.Expect(errs).To(Equal([]error{nil, nil, nil, context.Canceled, nil, nil, nil}))
		g.Expect([]string{nodes[0].Name, nodes[2].Name, nodes[4].Name, nodes[5].Name, nodes[6].Name}).To(Equal([]string{"a1", "a3", "a5", "a5", "b4"}))
	})
}
