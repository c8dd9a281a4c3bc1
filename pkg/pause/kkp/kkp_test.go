package kkp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/pause/kkp"
)

func seed(t *testing.T, handler http.HandlerFunc) *kkp.Source {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	source, err := kkp.New(&rest.Config{Host: server.URL}, "t1")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return source
}

func TestCheck(t *testing.T) {
	const running = `"status": {"namespaceName": "cluster-t1"}`
	unknown := func(cause string) pause.State {
		return pause.State{Reason: v1alpha1.ReasonPauseUnknown, Message: "Holding because the pause state of KKP Cluster t1 cannot be read: " + cause}
	}
	for name, test := range map[string]struct {
		code int
		body string
		want pause.State
	}{
		"running":              {200, `{"spec": {"pauseReason": "stale"}, ` + running + `}`, pause.State{}},
		"paused":               {200, `{"spec": {"pause": true}, ` + running + `}`, pause.Paused("KKP Cluster t1 is paused")},
		"paused with a reason": {200, `{"spec": {"pause": true, "pauseReason": "etcd\nrestore"}}`, pause.Paused(`KKP Cluster t1 is paused: "etcd\nrestore"`)},
		"no namespace":         {200, `{}`, pause.Paused("KKP Cluster t1 has no namespace yet, which KKP counts as paused")},
		"missing":              {404, ``, unknown("the seed has no such Cluster; check --cluster-name and --seed-kubeconfig")},
		"forbidden": {
			403, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 403, "message": "clusters is forbidden"}`,
			unknown("clusters is forbidden"),
		},
		"cut short": {200, `{` + running, unknown("unexpected end of JSON input")},
	} {
		t.Run(name, func(t *testing.T) {
			source := seed(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/apis/kubermatic.k8c.io/v1/clusters/t1" {
					t.Errorf("unexpected request for %s", r.URL.Path)
				}
				w.WriteHeader(test.code)
				_, _ = io.WriteString(w, test.body)
			})
			NewWithT(t).Expect(source.Check(t.Context())).To(Equal(test.want))
		})
	}
}

func TestSeedThatHangsHolds(t *testing.T) {
	t.Parallel()
	source := seed(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	NewWithT(t).Expect(source.Check(t.Context()).Reason).To(Equal(v1alpha1.ReasonPauseUnknown))
}

func TestWatchReportsEveryChange(t *testing.T) {
	t.Parallel()
	g, events := NewWithT(t), make(chan string, 1)
	source := seed(t, func(w http.ResponseWriter, r *http.Request) {
		// A role with resourceNames allows no wider watch.
		if selector := r.URL.Query().Get("fieldSelector"); selector != "metadata.name=t1" {
			t.Errorf("the field selector is %q", selector)
		}
		for version, event := 1, "BOOKMARK"; r.Context().Err() == nil; version++ {
			_, _ = fmt.Fprintf(w, `{"type": %q, "object": {"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata",
				"metadata": {"name": "t1", "resourceVersion": "%d", "annotations": {"k8s.io/initial-events-end": "true"}}}}`, event, version)
			w.(http.Flusher).Flush()
			select {
			case event = <-events:
			case <-r.Context().Done():
			}
		}
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var changes atomic.Int32
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		source.Watch(ctx, func() { changes.Add(1) })
	}()

	for i, event := range []string{"ADDED", "MODIFIED", "DELETED"} {
		events <- event
		g.Eventually(changes.Load, "1m").Should(BeEquivalentTo(i+1), event)
	}
	stop()
	g.Eventually(ended, "1m").Should(BeClosed())
}
