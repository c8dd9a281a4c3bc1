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

// connection reaches one cluster with one kubeconfig.
type connection struct {
	sharedState
	fingerprint string
	config      *rest.Config
	transport   *transport
	client      client.Client
	server      rest.Interface
	probing     *task
	// leaveFleet cancels the closing of the transport at the Fleet's end, so that the Fleet forgets it.
	leaveFleet func() bool
}

// newConnection sets up the clients. It sends no request.
func newConnection(loaded *kubeconfig.Kubeconfig, changed func()) (*connection, error) {
	c := &connection{sharedState: sharedState{changed: changed}, fingerprint: loaded.Fingerprint, config: rest.CopyConfig(loaded.Config)}
	c.setState(Statef(v1alpha1.UserClusterProgressing, "Connecting to %s", c.config.Host))
	var err error
	if c.transport, err = newTransport(loaded.Config); err != nil {
		return nil, err
	}
	c.config.Transport, c.config.TLSClientConfig, c.config.Proxy = c.transport, rest.TLSClientConfig{}, nil
	c.config.UserAgent = "evacuator-hub/" + version.String()
	// What a reply decodes to can be bounded only for JSON. In protobuf, many fields can each copy the same bytes.
	c.config.ContentType, c.config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	// Warnings are dropped, so that a user cluster cannot write to the hub's log.
	c.config.WarningHandlerWithContext = rest.NoWarnings{}

	discoverer, err := discovery.NewDiscoveryClientForConfig(c.config)
	if err != nil {
		return nil, err
	}
	c.server = discoverer.RESTClient()
	c.client, err = client.New(c.config, client.Options{Scheme: userScheme, Mapper: onboardingMapper})
	return c, err
}

// probe pings the API server and updates the connection's state, until ctx ends.
func (c *connection) probe(ctx context.Context) {
	// The state has every error, so client-go need not log it too.
	ctx = logr.NewContext(ctx, logr.Discard())
	for failures, backoff := 0, initialBackoff; ; {
		err, delay := c.ping(ctx), wait.Jitter(probeEvery, initialBackoff.Jitter)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			failures, backoff = 0, initialBackoff
			c.setState(Statef(v1alpha1.UserClusterSucceeded, "Connected to %s", c.config.Host))
		default:
			delay = backoff.Step()
			// A working connection is reported as down only after two failures in a row.
			if failures++; failures > 1 || !c.getState().Good() {
				c.setState(Failed(v1alpha1.UserClusterUnreachable, "reach "+c.config.Host, err))
				c.transport.closeConnections()
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

// ping tests the credentials too: every authenticated user may read /api, and an anonymous one may
// not.
func (c *connection) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := c.server.Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s", probeTimeout)
	}
	if request, failed := errors.AsType[*url.Error](err); failed {
		return request.Err // The state names the server already.
	}
	return err
}
