package delivery

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/evacuator/evacuator/internal/delivery/auth"
	"github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/internal/delivery/wire"
)

// Subscribe streams a cluster's works until the agent leaves or loses its right to them.
func (s *Service) Subscribe(request *cloudeventpb.SubscriptionRequest, out grpc.ServerStreamingServer[cloudeventpb.CloudEvent]) error {
	return s.finishCall(out.Context(), "Subscribe", s.subscribe(out.Context(), request, out))
}

func (s *Service) subscribe(ctx context.Context, request *cloudeventpb.SubscriptionRequest, out grpc.ServerStreamingServer[cloudeventpb.CloudEvent]) error {
	user, err := s.gate.Identify(ctx)
	if err != nil {
		return err
	}
	cluster, err := wire.DecodeSubscription(request)
	if err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	if err := s.gate.Authorize(ctx, user, auth.Subscribe, cluster); err != nil {
		return err
	}
	// The subscription must exist before the header is sent, since the agent then sends its resync
	// request.
	subscribed, err := s.subscriptions.add(cluster, connectionOf(ctx))
	if err != nil {
		return err
	}
	defer s.subscriptions.remove(subscribed)
	s.metrics.subscriptions.Inc()
	defer s.metrics.subscriptions.Dec()

	log := s.log.WithValues("namespace", cluster, "user", user.Username, "peer", subscribed.connection)
	log.Info("An agent subscribed")
	defer log.Info("An agent's subscription ended")
	return (&stream{Service: s, subscription: subscribed, out: out, log: log}).run(ctx)
}

// Publish receives a status or a resync request from an agent. The responses to a resync go out on the
// agent's stream.
func (s *Service) Publish(ctx context.Context, request *cloudeventpb.PublishRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.finishCall(ctx, "Publish", s.publish(ctx, request))
}

func (s *Service) publish(ctx context.Context, request *cloudeventpb.PublishRequest) error {
	user, err := s.gate.Identify(ctx)
	if err != nil {
		return err
	}
	message, err := wire.Decode(request.GetEvent())
	if err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	if message.Report != nil {
		if err := s.gate.Authorize(ctx, user, auth.Report, message.Cluster); err != nil {
			return err
		}
		return s.storeReport(ctx, message.Cluster, message.Report)
	}
	if err := s.gate.Authorize(ctx, user, auth.Resync, message.Cluster); err != nil {
		return err
	}
	if !s.subscriptions.post(message.Cluster, connectionOf(ctx), func(i *inbox) { i.resync = message.Resync }) {
		return status.Errorf(codes.FailedPrecondition, "cluster %s has no stream for the responses; subscribe first, on the same connection", message.Cluster)
	}
	return nil
}

// finishCall counts and logs the end of a call. The details of an internal error go only to the log,
// since the caller may be anyone.
func (s *Service) finishCall(ctx context.Context, method string, err error) error {
	log := s.log.WithValues("method", method, "peer", connectionOf(ctx))
	refusal, isRefusal := status.FromError(err)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = status.FromContextError(ctx.Err()).Err()
	case isRefusal:
		log.Info("Refused a call", "code", refusal.Code().String(), "message", refusal.Message())
	default:
		log.Error(err, "Cannot serve a call")
		err = status.Error(codes.Unavailable, "the hub cannot use the infra cluster's API, and its log says why; try again")
	}
	s.metrics.calls.WithLabelValues(method, status.Code(err).String()).Inc()
	return err
}

func connectionOf(ctx context.Context) string {
	if caller, known := peer.FromContext(ctx); known {
		return caller.Addr.String()
	}
	return ""
}
