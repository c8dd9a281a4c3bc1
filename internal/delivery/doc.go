// Package delivery serves ManifestWorks to Open Cluster Management's work
// agents, as CloudEvents over gRPC, for those who have no OCM hub.
//
// An agent subscribes to one cluster, which is a namespace, and says which
// works it has. From then on it gets each change and publishes each status.
//
// Nothing that is sent to an agent comes from a cache. An agent deletes the
// objects of a work that is missing, so a cache that lags could remove a
// cluster's manager. The watch of the works only wakes a namespace's streams.
// Each stream then lists the works from the API server, compares them with what
// its agent has, and sends the difference. Replicas of the hub therefore share
// no state, and all of them can serve.
//
// Package wire encodes and decodes the events, auth checks the callers, and
// agentstate makes the comparison.
package delivery
