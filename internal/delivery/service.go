package delivery

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/delivery/auth"
	"github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/internal/delivery/wire"
)

const (
	requestTimeout = 15 * time.Second
	// Anyone who reaches the port can cause a TokenReview, so each kind of request has a limit of its own.
	requestsPerSecond, requestBurst = 100, 200

	handshakeTimeout      = 20 * time.Second
	maxCallsPerConnection = 16
	maxHeaderBytes        = 64 << 10
)

// Options configures a Service. All are required.
type Options struct {
	// Address is the host:port to listen on.
	Address  string
	Files    auth.Files
	Registry prometheus.Registerer
	Clock    clock.WithTicker
	Log      logr.Logger
}

// Service is a manager's Runnable. It can be started once.
type Service struct {
	cloudeventpb.UnimplementedCloudEventServiceServer

	address       string
	clock         clock.WithTicker
	log           logr.Logger
	client        client.Client
	gate          *auth.Gate
	watch         *watch
	subscriptions *subscriptions
	metrics       *Metrics
}

// New returns a service for the infra cluster, which need not have the ManifestWork CRD yet.
func New(config *rest.Config, opts Options) (*Service, error) {
	keys, err := auth.LoadKeys(opts.Files, opts.Log)
	if err != nil {
		return nil, err
	}
	s := &Service{address: opts.Address, clock: opts.Clock, log: opts.Log, subscriptions: newSubscriptions()}
	if s.client, err = newClient(config); err != nil {
		return nil, err
	}
	if s.watch, err = newWatch(config, s.subscriptions.wake); err != nil {
		return nil, err
	}
	if s.metrics, err = RegisterMetrics(opts.Registry); err != nil {
		return nil, err
	}
	s.gate = &auth.Gate{Keys: keys, Reviews: s.client, Clock: opts.Clock}
	return s, nil
}

func newClient(config *rest.Config) (client.Client, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(workv1.Install(scheme), coordinationv1.AddToScheme(scheme), authenticationv1.AddToScheme(scheme), authorizationv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS, config.Burst, config.RateLimiter = requestTimeout, requestsPerSecond, requestBurst, nil
	return client.New(config, client.Options{Scheme: scheme})
}

// NeedLeaderElection is false: the Kubernetes Service routes agents to every replica, and an agent
// that is refused waits for minutes before it tries again.
func (*Service) NeedLeaderElection() bool { return false }

// Start serves until the context ends. When it returns, the address is free again.
func (s *Service) Start(ctx context.Context) error {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", s.address)
	if err != nil {
		return fmt.Errorf("work service: %w; give it a free address", err)
	}
	return s.Serve(ctx, listener)
}

// Serve is Start with a listener, which it closes.
func (s *Service) Serve(ctx context.Context, listener net.Listener) error {
	tlsConfig, err := s.gate.Keys.TLSConfig(ctx)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	server := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(tlsConfig)),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.MaxRecvMsgSize(wire.MaxEventBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.MaxConcurrentStreams(maxCallsPerConnection),
		// Pings find an agent that has vanished without closing its connection.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: 20 * time.Second, MaxConnectionIdle: 5 * time.Minute}),
		// gRPC's default policy would disconnect agents that send pings of their own.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
	)
	cloudeventpb.RegisterCloudEventServiceServer(server, s)

	ctx, stop := context.WithCancel(logr.NewContext(ctx, s.log))
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	background.Go(func() { s.watch.run(ctx) })
	background.Go(func() {
		<-ctx.Done()
		// Streams never end by themselves, so a graceful stop would hang. Agents retry the calls that fail.
		server.Stop()
	})
	s.log.Info("Serving ManifestWorks", "address", listener.Addr().String())
	if err := server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}
