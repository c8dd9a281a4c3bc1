// Package access lists the rights that Evacuator uses, and asks API servers which of them it has.
package access

import (
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/phrase"
)

// The Lease that the manager uses for leader election.
const (
	LeaseNamespace = "kube-system"
	LeaseName      = "evacuator"
)

// Right is one verb on one resource.
type Right struct {
	Verb, Group, Resource, Subresource string
	// Namespace is empty for the whole cluster, and Name for every object.
	Namespace, Name string
}

// String returns the right as it appears in messages, such as "list pods in namespace a".
func (r Right) String() string {
	text := r.Verb + " " + r.Resource
	if r.Group != "" {
		text += "." + r.Group
	}
	if r.Subresource != "" {
		text += "/" + r.Subresource
	}
	if r.Namespace != "" {
		text += " in namespace " + r.Namespace
	}
	return text
}

// Describe lists the first few rights for a message, and counts the rest.
func Describe(rights []Right) string {
	var names []string
	for _, right := range rights {
		names = append(names, right.String())
	}
	return phrase.Names(names)
}

func (r Right) to(verbs ...string) []Right {
	var rights []Right
	for _, verb := range verbs {
		r.Verb = verb
		rights = append(rights, r)
	}
	return rights
}

// UserDryRun returns the rights that a manager needs in the user cluster even in a dry run:
// it reads the cluster and writes its own objects.
func UserDryRun() []Right {
	group := v1alpha1.GroupVersion.Group
	return slices.Concat(
		Right{Group: group, Resource: "evacuations"}.to("get", "list", "watch", "create", "delete"),
		Right{Group: group, Resource: "evacuations", Subresource: "status"}.to("update"),
		Right{Group: group, Resource: "evacuationpolicies"}.to("list", "watch"),
		Right{Group: group, Resource: "evacuationpolicies", Subresource: "status"}.to("update"),
		Right{Resource: "namespaces"}.to("get", "list", "watch"),
		Right{Resource: "nodes"}.to("get", "list", "watch"),
		Right{Resource: "pods"}.to("list"),
		Right{Resource: "persistentvolumeclaims"}.to("get"),
		Right{Group: "apps", Resource: "daemonsets"}.to("get"),
		Right{Group: "policy", Resource: "poddisruptionbudgets"}.to("list"),
		Right{Group: "storage.k8s.io", Resource: "volumeattachments"}.to("list"),
	)
}

// UserWrites returns the additional rights for draining nodes.
func UserWrites() []Right {
	return slices.Concat(
		Right{Resource: "nodes"}.to("patch"),
		Right{Resource: "nodes", Subresource: "status"}.to("patch"),
		Right{Resource: "pods"}.to("delete"),
		Right{Resource: "pods", Subresource: "eviction"}.to("create"),
	)
}

// UserChecks returns the rights for seeing local volumes and the size of workloads.
// The roles of release v0.1 lack them, so a manager works without them and says so.
func UserChecks() []Right {
	return slices.Concat(
		Right{Resource: "persistentvolumes"}.to("list"),
		Right{Group: "apps", Resource: "deployments"}.to("list"),
		Right{Group: "apps", Resource: "statefulsets"}.to("list"),
	)
}

// UserSurge returns the right for taking a pod out of its ReplicaSet. It is optional too.
func UserSurge() []Right {
	return Right{Resource: "pods"}.to("patch")
}

// UserHeartbeats returns the right for seeing that a node has survived its migration. Without it, that takes a minute longer.
func UserHeartbeats() []Right {
	return Right{Group: "coordination.k8s.io", Resource: "leases"}.to("get")
}

// UserArchive returns the right for labelling finished Evacuations. Without it, each check of a budget reads them all.
func UserArchive() []Right {
	return Right{Group: v1alpha1.GroupVersion.Group, Resource: "evacuations"}.to("patch")
}

// UserHooks returns the rights for EvacuationHooks. Without them, only the hooks of policies run.
func UserHooks() []Right {
	hooks := Right{Group: v1alpha1.GroupVersion.Group, Resource: "evacuationhooks"}
	status := hooks
	status.Subresource = "status"
	return slices.Concat(hooks.to("list", "watch"), status.to("update"))
}

// MachineReads returns the rights for reading machine-controller's Machines, in a cluster that has them.
func MachineReads(namespace string) []Right {
	var rights []Right
	for _, resource := range []string{"machines", "machinesets", "machinedeployments"} {
		rights = append(rights, Right{Group: machinecontroller.GroupVersion.Group, Resource: resource, Namespace: namespace}.to("get", "list", "watch")...)
	}
	return rights
}

// MachineWrites returns the additional rights for replacing and deleting Machines.
func MachineWrites(namespace string) []Right {
	return Right{Group: machinecontroller.GroupVersion.Group, Resource: "machines", Namespace: namespace}.to("patch", "delete")
}

// ManagementReads returns the rights that a manager needs in Cluster API's management cluster even in a dry run.
func ManagementReads(namespace string) []Right {
	var rights []Right
	for _, resource := range []string{"clusters", "machines", "machinesets", "machinedeployments"} {
		rights = append(rights, clusterAPI(resource, namespace).to("get", "list", "watch")...)
	}
	return slices.Concat(
		rights,
		clusterAPI("machinedrainrules", namespace).to("list"),
		Right{Group: clusterapi.InfrastructureGroup, Resource: "kubevirtmachines", Namespace: namespace}.to("get", "list", "watch"),
	)
}

// ManagementWrites returns the additional rights for replacing and deleting Cluster API's Machines.
func ManagementWrites(namespace string) []Right {
	return clusterAPI("machines", namespace).to("patch", "delete")
}

// Served returns the rights for the Lease in the infra cluster which says that a cluster of Cluster API is served.
func Served(infraNamespace, clusterName string) []Right {
	return oneLease(infraNamespace, served.LeaseName(clusterName), "get", "delete")
}

// Lease returns the rights for the manager's leader election.
func Lease() []Right {
	return oneLease(LeaseNamespace, LeaseName, "get", "update")
}

// oneLease returns the right to create Leases, which RBAC cannot limit by name, and the verbs on the named one.
func oneLease(namespace, name string, verbs ...string) []Right {
	lease := Right{Group: "coordination.k8s.io", Resource: "leases", Namespace: namespace}
	named := lease
	named.Name = name
	return slices.Concat(lease.to("create"), named.to(verbs...))
}

// Infra returns the rights that every manager must have in the infra cluster. For the optional ones, see Feature.
func Infra(namespace string) []Right {
	return kubevirt("virtualmachineinstances", namespace).to("get", "list", "watch")
}

// Hub returns the rights that the hub must have in the infra cluster.
// Secrets are left out, because an admin may grant those one namespace at a time.
func Hub() []Right {
	clusters := Right{Group: v1alpha1.GroupVersion.Group, Resource: "userclusters"}
	status := clusters
	status.Subresource = "status"
	return slices.Concat(Infra(""), clusters.to("get", "list", "watch", "patch"), status.to("patch"))
}

// HubDiscovery returns the additional rights for keeping a UserCluster for each of Cluster API's Clusters.
func HubDiscovery() []Right {
	return slices.Concat(
		clusterAPI("clusters", "").to("get", "list", "watch"),
		Right{Group: v1alpha1.GroupVersion.Group, Resource: "userclusters"}.to("create", "delete"),
	)
}

// HubLease returns the rights for the hub's leader election.
func HubLease(namespace string) []Right {
	return Right{Group: "coordination.k8s.io", Resource: "leases", Namespace: namespace}.to("create", "get", "update")
}

// Feature is an optional part of Evacuator that needs additional rights in the infra cluster.
// Without those rights the feature is off, and everything else works.
type Feature struct {
	// Name also names the feature's role in config/rbac/infra, which is "evacuator-" plus Name.
	Name    string
	Purpose string
	Rights  []Right
}

// Features lists every Feature.
func Features(namespace string) []Feature {
	return []Feature{Status(namespace), Migrate(namespace), Restart(namespace), Hosts()}
}

// Status is the feature that writes the status annotation on VMIs.
func Status(namespace string) Feature {
	return Feature{"status", "tell the infra admin what each evacuation waits for", kubevirt("virtualmachineinstances", namespace).to("patch")}
}

// Migrate is the feature for the Migrate strategy. Its first right, list, is
// useful by itself: with it, Evacuator sees migrations that are still pending.
func Migrate(namespace string) Feature {
	return Feature{"migrate", "use the Migrate strategy", kubevirt("virtualmachineinstancemigrations", namespace).to("list", "create", "delete")}
}

// Restart is the feature for the Restart strategy.
func Restart(namespace string) Feature {
	return Feature{"restart", "use the Restart strategy", slices.Concat(
		kubevirt("virtualmachines", namespace).to("get"),
		kubevirt("virtualmachineinstances", namespace).to("delete"),
	)}
}

// Hosts is the feature that reads hosts, to distinguish a host drain from other evictions, and to see that a host is down.
func Hosts() Feature {
	return Feature{"hosts", "tell a host drain from other evictions", Right{Resource: "nodes"}.to("get")}
}

func kubevirt(resource, namespace string) Right {
	return Right{Group: "kubevirt.io", Resource: resource, Namespace: namespace}
}

func clusterAPI(resource, namespace string) Right {
	return Right{Group: clusterapi.Group, Resource: resource, Namespace: namespace}
}
