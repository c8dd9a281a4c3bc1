package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// A user cluster does not say which --infra-namespace and --cluster-name its
// manager runs with. Both are inferred from the VMIs that are named like its nodes.

// namespaceOf returns "" if no VMI seems to be the cluster's.
func namespaceOf(inventory *budget.Inventory, records []v1alpha1.Evacuation, vmis []vmi.VMI) (string, error) {
	// An Evacuation's VMI UID is certain, whereas names can match by chance.
	for i := range records {
		if slices.ContainsFunc(vmis, func(v vmi.VMI) bool { return v.UID == records[i].Spec.VMI.UID }) {
			return records[i].Spec.VMI.Namespace, nil
		}
	}
	return commonest(inventory, vmis, "--infra-namespace", func(v *vmi.VMI) string { return v.Namespace })
}

// clusterNameOf returns "" if the cluster's VMIs have no such label.
func clusterNameOf(inventory *budget.Inventory, vmis []vmi.VMI, namespace string) (string, error) {
	return commonest(inventory, vmis, "--cluster-name", func(v *vmi.VMI) string {
		if v.Namespace != namespace {
			return ""
		}
		return cmp.Or(v.ClusterID, v.ClusterName)
	})
}

// commonest returns the value that most of the VMIs named like the cluster's nodes have. A tie is an error that names the flag.
func commonest(inventory *budget.Inventory, vmis []vmi.VMI, flag string, valueOf func(*vmi.VMI) string) (string, error) {
	members, votes := map[string]bool{}, map[string]int{}
	for _, member := range inventory.Members() {
		members[member.Name] = true
	}
	for i := range vmis {
		if value := valueOf(&vmis[i]); value != "" && members[vmis[i].Name] {
			votes[value]++
		}
	}
	if len(votes) == 0 {
		return "", nil
	}
	most := slices.Max(slices.Collect(maps.Values(votes)))
	maps.DeleteFunc(votes, func(_ string, n int) bool { return n < most })
	leaders := slices.Collect(maps.Keys(votes))
	if len(leaders) > 1 {
		return "", fmt.Errorf("VMs of %s are named like the user cluster's nodes; say which are its own with %s", phrase.Names(leaders), flag)
	}
	return leaders[0], nil
}
