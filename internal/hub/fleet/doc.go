// Package fleet keeps the hub's connections to user clusters, and runs the
// evacuation controllers over each.
//
// A Cluster has a connection, which probes the API server. While the probes
// succeed, it can also have a controller-runtime manager with the evacuation
// controllers, which act only while the hub holds the cluster's lease.
//
// Probes, managers and the work of Begin run in goroutines of their own. No method here waits for
// a cluster, and no lock is held during a request, so a dead or slow cluster
// delays no other. Options.Changed tells the caller when to read a cluster's
// state again.
package fleet
