package watcher

import (
	"fmt"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// nightChecker goes through the states of a night in order. It takes each cordon
// that was there at the start for someone else's, and each later one for the hub's.
type nightChecker struct {
	first, before, now Night

	// jobs and departures are by host. The departures are the names of the VMs that have left it.
	jobs       map[string]int
	departures map[string][]string
	// bootIDs are those that the hosts had when their Jobs were created.
	bootIDs    map[string]string
	violations sets.Set[string]
}

func checkNight(states []Night) []string {
	c := &nightChecker{first: states[0], jobs: map[string]int{}, departures: map[string][]string{}, bootIDs: map[string]string{}, violations: sets.New[string]()}
	for i := 1; i < len(states); i++ {
		c.before, c.now = states[i-1], states[i]
		c.checkNewJobs()
		c.checkMarks()
		for name, host := range c.now.Hosts {
			c.noteDepartures(name)
			c.checkCordon(host)
			c.checkReturn(host)
			if metav1.HasLabel(host.ObjectMeta, emptyLabel) {
				c.checkFitForWork(name, "is labelled as empty")
			}
		}
		c.checkHistory()
	}
	return sets.List(c.violations)
}

func (c *nightChecker) violation(format string, args ...any) {
	c.violations.Insert(fmt.Sprintf(format, args...))
}

func (c *nightChecker) checkNewJobs() {
	for name, job := range c.now.Jobs {
		if earlier := c.before.Jobs[name]; earlier != nil && earlier.UID == job.UID {
			continue
		}
		host := job.Spec.Template.Spec.NodeName
		c.checkFitForWork(host, "gets a Job")
		c.bootIDs[host] = ptr.Deref(c.now.Hosts[host], corev1.Node{}).Status.NodeInfo.BootID
		if c.jobs[host]++; c.jobs[host] > 1 {
			c.violation("host %s gets a second Job", host)
		}
	}
}

func (c *nightChecker) checkFitForWork(host, work string) {
	for _, vmi := range c.now.vmsOn(host) {
		c.violation("host %s %s while it has VM %s", host, work, vmi.Name)
	}
	if !c.now.cordoned(host) {
		c.violation("host %s %s while it is not cordoned", host, work)
	}
}

// checkMarks finds an eviction that came in place of a request. Other controllers delete the Machine of a marked VM at once.
func (c *nightChecker) checkMarks() {
	for name, vmi := range c.now.VMIs {
		if Marked(vmi) && ptr.Deref(vmi.Spec.EvictionStrategy, "") == kubevirtv1.EvictionStrategyExternal {
			c.violation("External VM %s is marked", name)
		}
	}
}

func (c *nightChecker) checkCordon(host *corev1.Node) {
	switch {
	case c.first.cordoned(host.Name):
		if !host.Spec.Unschedulable {
			c.violation("host %s has lost a cordon that was not the hub's", host.Name)
		}
	case !host.Spec.Unschedulable:
	case !metav1.HasAnnotation(host.ObjectMeta, claimAnnotation) && !slices.Contains(SignsOfMaintenance(host), string(corev1.NodeMaintenanceInProgress)):
		c.violation("host %s is cordoned and does not say why", host.Name)
	case !c.before.cordoned(host.Name):
		m := c.now.Maintenance()
		var out []string
		for _, h := range m.Status.Hosts {
			if n := c.now.Hosts[h.Name]; n == nil || n.Spec.Unschedulable || !kubelet.NodeReady(n) {
				out = append(out, h.Name)
			}
		}
		if !slices.Contains(out, host.Name) {
			c.violation("host %s is cordoned, and is not one of the maintenance's", host.Name)
		} else if len(out) > m.Spec.MaxUnavailable {
			c.violation("the cordon of host %s leaves %v out of service, and maxUnavailable is %d", host.Name, out, m.Spec.MaxUnavailable)
		}
	}
}

// checkReturn makes sure that no VM can land on a host which is still to reboot. Every Job of this suite reboots its host.
func (c *nightChecker) checkReturn(host *corev1.Node) {
	bootID, begun := c.bootIDs[host.Name]
	if !begun || host.Spec.Unschedulable || !c.before.cordoned(host.Name) {
		return
	}
	running := slices.ContainsFunc(slices.Collect(maps.Values(c.now.Jobs)), func(job *batchv1.Job) bool {
		return job.Spec.Template.Spec.NodeName == host.Name && job.Status.Succeeded+job.Status.Failed == 0
	})
	if running || host.Status.NodeInfo.BootID == bootID || !kubelet.NodeReady(host) {
		c.violation("host %s is uncordoned before it is back from its work", host.Name)
	}
}

func (c *nightChecker) noteDepartures(host string) {
	staying := c.now.vmsOn(host)
	for _, vmi := range c.before.vmsOn(host) {
		if !slices.ContainsFunc(staying, func(other *kubevirtv1.VirtualMachineInstance) bool { return other.UID == vmi.UID }) {
			c.departures[host] = append(c.departures[host], vmi.Name)
		}
	}
}

// checkHistory compares what the status says of the hosts that are done with what was seen to happen there.
func (c *nightChecker) checkHistory() {
	for _, h := range c.now.Maintenance().Status.Hosts {
		if h.Phase != "Done" || slices.ContainsFunc(c.before.Maintenance().Status.Hosts, func(earlier MaintainedHost) bool { return earlier.Name == h.Name && earlier.Phase == h.Phase }) {
			continue
		}
		var recorded []string
		for _, move := range h.Moves {
			recorded = append(recorded, slices.Repeat([]string{move.VM}, move.Count)...)
		}
		slices.Sort(recorded)
		if seen := slices.Sorted(slices.Values(c.departures[h.Name])); !slices.Equal(recorded, seen) {
			c.violation("the history of host %s has the VMs %v, but %v have left it", h.Name, recorded, seen)
		}
		if c.jobs[h.Name] == 0 {
			c.violation("host %s is done, and never had a Job", h.Name)
		}
	}
}
