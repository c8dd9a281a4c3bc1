// Package fleet keeps the hub's connections to user clusters, and runs Evacuator over each.
//
// A Member is one cluster. It has a link, which probes the API server, and
// while that answers it can have a run: a controller-runtime manager with the
// evacuation controllers, which acts only while it holds the cluster's lease.
//
// Links and runs live in goroutines of their own. No method here waits for a
// cluster, and no lock is held over a request, so a dead or slow cluster delays
// no other. The caller learns of a change through Options.Changed, and then asks.
package fleet
