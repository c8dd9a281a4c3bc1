// Package controllers runs Evacuator: when KubeVirt marks a VMI for evacuation, the
// VMI's Machine in the user cluster is deleted, unless that cluster is paused.
//
// Start with two files. managers.go has Add, which sets up two controller-runtime
// managers, one for each cluster. reconciler.go has the one reconciler that they
// share. It is keyed by VMI name, and it observes, decides and acts.
//
// Add is all that an embedding program calls. A program that serves many user clusters
// calls SharedInfra.Add instead, and has one cache of VMIs for all of them.
//
// Five small controllers run beside the reconciler, so that their work never delays
// it. They run hooks, copy each Evacuation's status to its VMI, show a planned
// maintenance on Nodes, keep the policies' status up to date, and delete old Evacuations.
package controllers
