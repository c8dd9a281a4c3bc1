package watcher

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/test/harness"
)

// Result is the end state of a pool, without the names that differ from run to run.
type Result struct {
	// Outcomes are those of its Evacuations, sorted.
	Outcomes []string
	// Serving is the number of nodes that serve in the end.
	Serving int
	// MachinesLost counts the Machines that were there at the start and are gone.
	MachinesLost int
	// MachinesMade and Migrations count all that appeared, also for a moment.
	MachinesMade, Migrations int
	// Reboots counts the Nodes that have another boot ID than at the start.
	Reboots int
	// Workloads are the distinct states that its Evacuations list for workloads, sorted. Bare pods are left out.
	Workloads []string
	// PodsLost counts the workloads' pods that were there at the start and are gone.
	PodsLost int
	// WorkloadsDown counts the workloads that had no Ready pod at some moment.
	WorkloadsDown int
}

// Result sums up a pool's history so far.
func (w *Watcher) Result(pool string) Result {
	users := w.users()
	last := users.last()
	result := Result{Serving: len(last.Serving(pool))}
	for _, evacuation := range last.EvacuationsOf(pool) {
		result.Outcomes = append(result.Outcomes, evacuation.Status.Outcome)
		for _, workload := range evacuation.Status.Workloads {
			if workload.Kind != "Pod" && !slices.Contains(result.Workloads, workload.State) {
				result.Workloads = append(result.Workloads, workload.State)
			}
		}
	}
	slices.Sort(result.Outcomes)
	slices.Sort(result.Workloads)
	result.PodsLost, result.WorkloadsDown = w.workloadLosses(pool, users)

	first, ever := uids(pool, w.first.Machines), sets.New[types.UID]()
	for _, m := range users {
		maps.Copy(ever, uids(pool, m.state.Machines))
	}
	result.MachinesLost, result.MachinesMade = first.Difference(uids(pool, last.Machines)).Len(), ever.Difference(first).Len()

	migrations := sets.New[types.UID]()
	for _, m := range w.infra.replay() {
		for _, migration := range m.state.Migrations {
			if strings.HasPrefix(migration.Spec.VMIName, pool+"-") {
				migrations.Insert(migration.UID)
			}
		}
	}
	result.Migrations = migrations.Len()

	for name, node := range last.Nodes {
		if was := w.first.Nodes[name]; was != nil && PoolOf(node) == pool && was.Status.NodeInfo.BootID != node.Status.NodeInfo.BootID {
			result.Reboots++
		}
	}
	return result
}

func (w *Watcher) workloadLosses(pool string, users timeline[User]) (podsLost, workloadsDown int) {
	remaining, down := uids(pool, users.last().Pods), sets.New[string]()
	// The first moments only build up the state at the start, one object at a time.
	sinceStart := users[len(users.until(w.firstRevision))-1:]
	for _, pod := range w.first.Pods {
		name := workloadOf(pod)
		if PoolOf(pod) != pool || name == "" {
			continue
		}
		if !remaining.Has(pod.UID) {
			podsLost++
		}
		if sinceStart.ever(func(u User) bool { return !slices.ContainsFunc(u.podsOf(name), harness.PodServes) }) {
			down.Insert(name)
		}
	}
	return podsLost, down.Len()
}

func uids[T metav1.Object](pool string, objects map[string]T) sets.Set[types.UID] {
	found := sets.New[types.UID]()
	for _, object := range objects {
		if PoolOf(object) == pool {
			found.Insert(object.GetUID())
		}
	}
	return found
}

// Unsettled returns what is still under way or has been left behind, or nil.
func (w *Watcher) Unsettled() error {
	user, infra := w.Now()
	return errors.Join(slices.Concat(openWork(user, infra), unsettledWorkloads(user), w.leftovers(user))...)
}

func openWork(user User, infra Infra) (errs []error) {
	for name, evacuation := range user.Evacuations {
		if status := evacuation.Status; !evacuation.Finished() {
			errs = append(errs, fmt.Errorf("the Evacuation %s is %s: %s: %s", name, status.Phase, status.Blocker.Reason, status.Blocker.Message))
		}
	}
	vmis := map[string]int{}
	for name, vmi := range infra.VMIs {
		vmis[PoolOf(vmi)]++
		if Asked(vmi) || !user.Serves(name) || !infra.runs(user.NodeOf(name)) {
			errs = append(errs, fmt.Errorf("the VMI %s is marked or requested, or its Node does not serve", name))
		}
		if status := vmi.Annotations[statusAnnotation]; status != "" && !final(Shown(vmi).Phase) {
			errs = append(errs, fmt.Errorf("the VMI %s still has the status annotation %s", name, status))
		}
	}
	for _, pool := range user.pools() {
		if size, machines := user.Size(pool), uids(pool, user.Machines).Len(); machines != size || vmis[pool] != size {
			errs = append(errs, fmt.Errorf("pool %s of %d has %d Machines and %d VMIs", pool, size, machines, vmis[pool]))
		}
	}
	for name, node := range user.Nodes {
		// Cluster API leaves the Node of a Machine that it deletes before it has linked the two. A cloud controller would remove it.
		neverLinked := len(uids(PoolOf(node), user.KubevirtMachines)) > 0 && node.Annotations["cluster.x-k8s.io/machine"] == ""
		if infra.VMIs[GuestOf(node)] == nil && !neverLinked {
			errs = append(errs, fmt.Errorf("the Node %s has no VMI", name))
		}
	}
	for name, migration := range infra.Migrations {
		if !migration.IsFinal() {
			errs = append(errs, fmt.Errorf("migration %s has not ended", name))
		}
	}
	return errs
}

func unsettledWorkloads(user User) (errs []error) {
	for _, workloads := range []map[string]*Workload{user.AppDeployments, user.StatefulSets} {
		for name, workload := range workloads {
			pods := user.podsOf(name)
			if ready := harness.Count(pods, harness.PodServes); ready != workload.Spec.Replicas || len(pods) != ready {
				errs = append(errs, fmt.Errorf("workload %s of %d has %d pods, of which %d are Ready", name, workload.Spec.Replicas, len(pods), ready))
			}
		}
	}
	return errs
}

// leftovers reports keys that were added and also keys that were removed, since Evacuator must keep
// what the tenant had set.
func (w *Watcher) leftovers(user User) (errs []error) {
	for name, node := range user.Nodes {
		var want []string
		if was := w.first.Nodes[name]; was != nil && was.UID == node.UID {
			want = evacuatorKeysOnNode(was)
		}
		if got := evacuatorKeysOnNode(node); !slices.Equal(got, want) {
			errs = append(errs, fmt.Errorf("the Node %s has %q, and should have %q", name, got, want))
		}
	}
	for name, machine := range user.Machines {
		if got := evacuatorKeys(maps.Keys(machine.Annotations)); len(got) > 0 || user.detached(name) {
			errs = append(errs, fmt.Errorf("the Machine %s has %q, or is still detached", name, got))
		}
	}
	for name, pod := range user.Pods {
		if got := evacuatorKeys(maps.Keys(pod.Annotations)); len(got) > 0 {
			errs = append(errs, fmt.Errorf("the pod %s has %q", name, got))
		}
		if workloadOf(pod) != "" && metav1.GetControllerOf(pod) == nil {
			errs = append(errs, fmt.Errorf("the pod %s has no controller any more", name))
		}
	}
	return errs
}

func evacuatorKeysOnNode(node *corev1.Node) []string {
	keys := slices.Collect(maps.Keys(node.Annotations))
	for _, taint := range node.Spec.Taints {
		keys = append(keys, taint.Key)
	}
	for _, condition := range node.Status.Conditions {
		keys = append(keys, string(condition.Type))
	}
	return evacuatorKeys(slices.Values(keys))
}

// evacuatorKeys returns the keys that Evacuator could have set.
func evacuatorKeys(keys iter.Seq[string]) []string {
	foreign := []string{
		"Evacuating", NoScaleDownAnnotation, "cluster.k8s.io/delete-machine", "kubermatic.io/skip-eviction",
		clusterv1.DeleteMachineAnnotation, clusterv1.MachineSkipRemediationAnnotation,
		clusterv1.ExcludeNodeDrainingAnnotation, clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation,
	}
	return slices.DeleteFunc(slices.Sorted(keys), func(key string) bool {
		return !strings.HasPrefix(key, Group+"/") && !slices.Contains(foreign, key)
	})
}
