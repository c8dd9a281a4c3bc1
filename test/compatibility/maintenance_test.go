package compatibility_test

import (
	"context"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers/maintenance"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// maintenanceEnds plays the admin, who reports the work on each host as done once that host is empty.
func (u *upgrade) maintenanceEnds() {
	stored, scheme := typed[v1alpha1.HostMaintenance](u.infra.stored("HostMaintenance")[0]), vmi.NewScheme()
	check(clientgoscheme.AddToScheme(scheme))
	check(v1alpha1.AddToScheme(scheme))
	mgr := must(manager.New(u.infra.Config, manager.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}}))
	check(maintenance.Add(mgr, maintenance.Options{Clock: u.clock()}))
	defer u.start(mgr)()

	u.Expect(stored.Status.Hosts).To(ConsistOf(HaveField("Phase", v1alpha1.HostEmpty), HaveField("Phase", v1alpha1.HostPending)))
	for range stored.Status.Hosts {
		var empty []v1alpha1.HostStatus
		u.Eventually(func() []v1alpha1.HostStatus {
			empty = slices.DeleteFunc(current(u.infra, stored).Status.Hosts, func(host v1alpha1.HostStatus) bool { return host.Phase != v1alpha1.HostEmpty })
			return empty
		}).Should(HaveLen(1))
		host := nodeNamed(empty[0].Name)
		u.Expect(current(u.infra, host).Spec.Unschedulable).To(BeTrue())
		u.infra.patch(host, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.MaintenanceDoneAnnotation, stored.Name)
		u.Eventually(func() []v1alpha1.HostStatus { return current(u.infra, stored).Status.Hosts }).Should(ContainElement(And(
			HaveField("Name", host.Name), HaveField("Phase", v1alpha1.HostDone))))
	}
	u.Eventually(func() v1alpha1.HostMaintenanceStatus { return current(u.infra, stored).Status }).Should(HaveField("Phase", v1alpha1.MaintenanceSucceeded))
	for _, host := range stored.Status.Hosts {
		u.Eventually(func() corev1.NodeSpec { return current(u.infra, nodeNamed(host.Name)).Spec }).Should(And(
			HaveField("Unschedulable", false), HaveField("Taints", Not(ContainElement(HaveField("Key", HavePrefix("evacuator.dev/")))))))
	}
}

func (u *upgrade) start(mgr manager.Manager) (stop func()) {
	ctx, cancel := context.WithCancel(u.ctx)
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	return func() {
		cancel()
		u.Expect(<-stopped).To(Succeed())
	}
}
