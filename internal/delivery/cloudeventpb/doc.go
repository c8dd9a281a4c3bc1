// Package cloudeventpb is the gRPC service that work agents call, generated from cloudevent.proto.
package cloudeventpb
