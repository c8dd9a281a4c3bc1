// Package observe gathers snapshots, from caches or live. It only reads.
//
// A step costs reads in proportion to its pool and its node's pods, and is safe for these reasons:
//
//  1. The caches only suggest what to read: each Evacuation that is in effect, each member of the pool and each
//     other Node that a step counts on is read from the API server, so a stale cache costs a request and no more.
//     Their VMIs are read too, since a Node stays Ready for a while without its VM.
//  2. An evacuation stores its claim before those reads begin, so of two that race, at least one sees the other.
//  3. Reads that began ahead of need are used only if the evacuation's own claims were known before they began, and
//     turn out to be unchanged.
//  4. While a claim on a budget is checked, the Evacuations are read before the members, so a node whose claim ends
//     between the two reads still counts as claimed.
//  5. What remains from the caches is the rest of the cluster, which no budget counts and which others may change
//     just after any read anyway.
//
// A control-plane node, a node that is down and one without a MachineDeployment depend on the whole
// cluster, so their steps list all of it. No selector finds one node's PersistentVolumes or VolumeAttachments, or one
// pod's PodDisruptionBudgets, so those are listed too; see docs/performance.md.
package observe
