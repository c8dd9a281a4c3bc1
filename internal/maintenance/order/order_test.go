package order_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/internal/maintenance/room"
	"github.com/evacuator/evacuator/pkg/vmi"
)

var now = time.Date(2027, 1, 9, 22, 0, 0, 0, time.UTC)

// site is an infra cluster, all of whose hosts belong to one maintenance.
type site struct {
	nodes []corev1.Node
	hosts []v1alpha1.HostStatus
	pods  []corev1.Pod
	vmis  []room.VMI
}

// host adds a Pending host with a VM of one CPU for each of the pools.
func (s *site) host(name string, cpus int64, pools ...string) *site {
	s.nodes = append(s.nodes, corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Status: corev1.NodeStatus{
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Allocatable: corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(cpus, resource.DecimalSI), corev1.ResourcePods: resource.MustParse("250")},
		},
	})
	s.hosts = append(s.hosts, v1alpha1.HostStatus{Name: name, Phase: v1alpha1.HostPending})
	for _, pool := range pools {
		s.vm(pool, 1)
	}
	return s
}

// vm adds a VM to the last host. The methods after it change the last host or VM too.
func (s *site) vm(pool string, cpus int64) *site {
	hostName, name := s.nodes[len(s.nodes)-1].Name, fmt.Sprint("vm-", len(s.vmis))
	s.vmis = append(s.vmis, room.VMI{VMI: vmi.VMI{
		ObjectMeta: metav1.ObjectMeta{Namespace: "tenant", Name: name, UID: types.UID(name)},
		Host:       hostName, Pool: pool, Phase: kubevirtv1.Running, EvictionStrategy: kubevirtv1.EvictionStrategyExternal,
	}})
	s.pods = append(s.pods, corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "tenant", Name: "launcher-" + name,
			Labels: map[string]string{kubevirtv1.AppLabel: "virt-launcher"}, Annotations: map[string]string{kubevirtv1.DomainAnnotation: name},
		},
		Spec: corev1.PodSpec{NodeName: hostName, Containers: []corev1.Container{{
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(cpus, resource.DecimalSI)}},
		}}},
	})
	return s
}

func (s *site) strategy(strategy kubevirtv1.EvictionStrategy) *site {
	s.vmis[len(s.vmis)-1].EvictionStrategy = strategy
	return s
}

func (s *site) waitsFor(reason v1alpha1.Reason) *site {
	v := &s.vmis[len(s.vmis)-1]
	request, _ := json.Marshal(v1alpha1.Request{VMIUID: v.UID, Host: v.Host, At: metav1.NewTime(now)})
	status, _ := json.Marshal(v1alpha1.Answer{Version: 1, VMIUID: v.UID, Phase: v1alpha1.PhaseWaiting, Reason: reason, Heartbeat: metav1.NewTime(now)})
	v.Annotations = map[string]string{v1alpha1.RequestAnnotation: string(request), v1alpha1.StatusAnnotation: string(status)}
	return s
}

func (s *site) phase(phase v1alpha1.HostPhase) *site {
	s.hosts[len(s.hosts)-1].Phase = phase
	s.nodes[len(s.nodes)-1].Spec.Unschedulable = phase != v1alpha1.HostDone
	return s
}

func (s *site) ofSlowTenant() *site {
	s.vmis[len(s.vmis)-1].Namespace, s.pods[len(s.pods)-1].Namespace = "slow", "slow"
	return s
}

// waitedFor finishes the last host, with a wait of the namespace "slow" in its history.
func (s *site) waitedFor(reason v1alpha1.Reason) *site {
	s.hosts[len(s.hosts)-1].Waits = []v1alpha1.Wait{{Namespace: "slow", Reason: reason, Seconds: 60}}
	return s.phase(v1alpha1.HostDone)
}

func (s *site) cordoned() *site { return s.phase(v1alpha1.HostPending) }

func (s *site) notReady() *site {
	s.nodes[len(s.nodes)-1].Status.Conditions[0].Status = corev1.ConditionUnknown
	return s
}

func (s *site) skipped(retryIn time.Duration) *site {
	s.hosts[len(s.hosts)-1].Skipped = &v1alpha1.SkippedAttempts{Count: 1, RetryAt: new(v1alpha1.NewInstant(now.Add(retryIn)))}
	return s
}

func (s *site) input(maxUnavailable int) order.Input {
	return order.Input{Cluster: room.New(s.nodes, s.pods, s.vmis, room.Options{}), Hosts: s.hosts, MaxUnavailable: maxUnavailable, Now: now}
}

func TestNext(t *testing.T) {
	type obstacles = map[string]v1alpha1.MaintenanceReason
	for name, test := range map[string]struct {
		site           *site
		maxUnavailable int
		begin          []string
		obstacles      obstacles
	}{
		"the emptiest host goes first": {
			site: new(site).host("a", 8, "p", "p").host("b", 8, "p").host("c", 8, "p", "p", "p"), maxUnavailable: 1, begin: []string{"b"},
		},
		"a tenant that has waited for its budget goes on early, beside hosts that it is not on": {
			site: new(site).host("a", 8).waitedFor(v1alpha1.ReasonBudgetExhausted).host("b", 8, "p").ofSlowTenant().
				host("c", 8, "q", "p").ofSlowTenant().vm("p", 1).ofSlowTenant().host("d", 8, "q", "r").host("e", 8, "q", "r", "s"),
			maxUnavailable: 2, begin: []string{"c", "d"},
		},
		"another kind of wait does not change the order": {
			site:           new(site).host("a", 8).waitedFor(v1alpha1.ReasonReplacementPending).host("b", 8, "q", "p").ofSlowTenant().host("c", 8, "r").host("d", 8, "s"),
			maxUnavailable: 2, begin: []string{"c", "d"},
		},
		"a host at work uses up the budget": {
			site: new(site).host("a", 8).phase(v1alpha1.HostEmpty).host("b", 8), maxUnavailable: 1,
		},
		"so does a host that is not Ready": {
			site: new(site).host("a", 8).notReady().host("b", 8), maxUnavailable: 1, obstacles: obstacles{"a": v1alpha1.MaintenanceReasonHostNotReady},
		},
		"so does a host that has failed": {
			site: new(site).host("a", 8).phase(v1alpha1.HostFailed).host("b", 8), maxUnavailable: 1,
		},
		"hosts that someone has cordoned need no budget, but go one by one": {
			site: new(site).host("a", 8).host("b", 8, "p").cordoned().host("c", 8, "q", "q").cordoned(), maxUnavailable: 1, begin: []string{"b"},
		},
		"a host whose VMs have no room is passed over": {
			site: new(site).host("a", 8).vm("p", 6).host("b", 4, "p", "p"), maxUnavailable: 1,
			begin: []string{"b"}, obstacles: obstacles{"a": v1alpha1.MaintenanceReasonNoRoom},
		},
		"two hosts do not count on the same room": {
			site: new(site).host("a", 4).vm("p", 4).host("b", 4).vm("q", 4).host("c", 4).phase(v1alpha1.HostDone), maxUnavailable: 2,
			begin: []string{"a"}, obstacles: obstacles{"b": v1alpha1.MaintenanceReasonNoRoom},
		},
		"a VM that is shut down needs no room": {
			site: new(site).host("a", 8, "p").strategy(kubevirtv1.EvictionStrategyNone), maxUnavailable: 1, begin: []string{"a"},
		},
		"a VM that must migrate and cannot keeps its host from beginning": {
			site: new(site).host("a", 8, "p").strategy(kubevirtv1.EvictionStrategyLiveMigrate).host("b", 8).phase(v1alpha1.HostDone), maxUnavailable: 1,
			obstacles: obstacles{"a": v1alpha1.MaintenanceReasonUndrainable},
		},
		"hosts that share no pool drain together": {
			site: new(site).host("a", 8, "p").host("b", 8, "p").host("c", 8, "q", "q"), maxUnavailable: 2, begin: []string{"a", "c"},
		},
		"a host waits if its VMs would only queue": {
			site:           new(site).host("a", 8, "p").waitsFor(v1alpha1.ReasonBudgetExhausted).phase(v1alpha1.HostDraining).host("b", 8, "p").host("c", 8).phase(v1alpha1.HostDone),
			maxUnavailable: 2, obstacles: obstacles{"b": v1alpha1.MaintenanceReasonPoolBusy},
		},
		"it goes once its pool is known not to queue": {
			site:           new(site).host("a", 8, "p").waitsFor(v1alpha1.ReasonReplacementPending).phase(v1alpha1.HostDraining).host("b", 8, "p").host("c", 8).phase(v1alpha1.HostDone),
			maxUnavailable: 2, begin: []string{"b"},
		},
		"a skipped host goes after the others": {
			site: new(site).host("a", 8).skipped(0).host("b", 8, "p"), maxUnavailable: 1, begin: []string{"b"},
		},
		"and not before its time": {
			site: new(site).host("a", 8).skipped(time.Second), maxUnavailable: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, choice, got := NewWithT(t), order.Next(test.site.input(test.maxUnavailable)), obstacles{}
			for host, obstacle := range choice.Obstacles {
				got[host] = obstacle.Reason
			}
			g.Expect(choice.Begin).To(Equal(test.begin))
			g.Expect(got).To(BeComparableTo(test.obstacles, cmpopts.EquateEmpty()))
		})
	}
}

func TestAnotherMaintenancesHostKeepsItsRoom(t *testing.T) {
	in := new(site).host("mine", 4).vm("p", 4).host("theirs", 4).vm("q", 4).cordoned().host("spare", 4).input(1)
	in.Hosts, in.DrainedByOthers = in.Hosts[:1], []string{"theirs"}
	NewWithT(t).Expect(order.Next(in).Obstacles["mine"].Message).To(Equal(
		"There is no room for VM tenant/vm-0. No other host has enough free resources for it or its replacement"))
}

func TestAPercentageRoundsUp(t *testing.T) {
	NewWithT(t).Expect(order.MaxUnavailable(new(intstr.FromString("10%")), 11)).To(Equal(2))
}

func TestForecastNamesTheHostsThatWouldNeverBegin(t *testing.T) {
	in := new(site).host("a", 4, "p").phase(v1alpha1.HostDraining).host("b", 4, "p").host("big", 64).vm("p", 32).input(1)
	NewWithT(t).Expect(order.Forecast(in)).To(HaveExactElements(
		And(HaveField("Host", "a"), HaveField("Round", 1)),
		And(HaveField("Host", "b"), HaveField("Round", 2), HaveField("Moves.VMs", ContainElement(HaveField("Target", "a")))),
		And(HaveField("Host", "big"), HaveField("Round", 0), HaveField("Obstacle.Reason", v1alpha1.MaintenanceReasonNoRoom)),
	))
}
