// Package command runs the hub's Commands.
//
// Each reconcile reads the Command's target from the API server. A pure function
// of the Command and the target then decides whether to send a request, wait, or
// finish. A Command succeeds only when the target shows the effect, never because
// a request was accepted.
//
// Before a request is sent, it is recorded in status.attempt with the VMI's UID
// and host. That write is conditional on the Command's resource version, so only
// one of two hubs sends the request. After a crash, the record lets the next hub
// tell whether the request has had its effect.
package command
