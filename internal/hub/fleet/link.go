package fleet

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/internal/process/version"
)

const (
	probeEvery   = 10 * time.Second
	probeTimeout = 5 * time.Second
)

// The jitter keeps a hub from retrying all its clusters at the same moment.
var initialBackoff = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: math.MaxInt, Cap: 10 * time.Second}

// link is the way to one cluster with one kubeconfig.
type link struct {
	board
	fingerprint string
	config      *rest.Config
	transport   *transport
	client      client.Client
	server      rest.Interface
	probing     *task
}

// newLink does not connect.
func newLink(loaded *kubeconfig.Kubeconfig, changed func()) (*link, error) {
	l := &link{board: board{changed: changed}, fingerprint: loaded.Fingerprint, config: rest.CopyConfig(loaded.Config)}
	l.show(Statef(v1alpha1.UserClusterProgressing, "Connecting to %s", l.config.Host))
	var err error
	if l.transport, err = newTransport(loaded.Config); err != nil {
		return nil, err
	}
	l.config.Transport, l.config.TLSClientConfig, l.config.Proxy = l.transport, rest.TLSClientConfig{}, nil
	l.config.UserAgent = "evacuator-hub/" + version.String()
	// A cluster gets no say in the hub's log.
	l.config.WarningHandlerWithContext = rest.NoWarnings{}

	discoverer, err := discovery.NewDiscoveryClientForConfig(l.config)
	if err != nil {
		return nil, err
	}
	l.server = discoverer.RESTClient()
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	l.client, err = client.New(l.config, client.Options{Scheme: scheme, Mapper: onboardingMapper})
	return l, err
}

// probe keeps the link's state until ctx ends.
func (l *link) probe(ctx context.Context) {
	// The state has every error, so client-go need not log it too.
	ctx = logr.NewContext(ctx, logr.Discard())
	for failures, backoff := 0, initialBackoff; ; {
		err, delay := l.ask(ctx), wait.Jitter(probeEvery, initialBackoff.Jitter)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			failures, backoff = 0, initialBackoff
			l.show(Statef(v1alpha1.UserClusterSucceeded, "%s answers", l.config.Host))
		default:
			delay = backoff.Step()
			// One lost request does not end a link that works.
			if failures++; failures > 1 || !l.read().Good() {
				l.show(Failed(v1alpha1.UserClusterUnreachable, "reach "+l.config.Host, err))
				l.transport.hangUp()
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

// ask fetches a path that every known identity may read, and no stranger.
func (l *link) ask(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := l.server.Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s", probeTimeout)
	}
	if request, failed := errors.AsType[*url.Error](err); failed {
		return request.Err // The state names the server already.
	}
	return err
}
