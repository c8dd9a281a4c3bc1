// Package delivery serves ManifestWorks to Open Cluster Management's work
// agents, as CloudEvents over gRPC, for those who have no OCM hub.
//
// An agent subscribes to one cluster, which is a namespace, says which works it
// holds, and from then on gets each change and publishes each status.
//
// Nothing that an agent is told comes from a cache. A watch of the works'
// metadata only wakes the streams of a namespace; each then lists live,
// compares with its ledger and sends the difference. To an agent a missing work
// means "delete", so a cache that lags would remove a cluster's manager. It
// also means that replicas share nothing, and that all of them can serve.
//
// Package wire has the events, auth the checks, and ledger the comparison.
package delivery
