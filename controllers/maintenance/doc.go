// Package maintenance has the hub's reconcilers for the infra cluster's hosts: the
// one for HostMaintenances, and the one that looks after hosts which other tools drain.
//
// Maintenances share hosts, so one reconcile handles them all, in two steps:
//
//  1. Hosts and VMIs are brought in line with the stored statuses: claims, cordons,
//     taints, conditions and notices. Requests that no drain stands behind are withdrawn.
//  2. Each maintenance goes forward, and its status is stored.
//
// So the intent is always stored before a host changes, and nothing is kept in memory
// only. The decisions are pure functions in internal/maintenance: order, work and claim.
package maintenance
