// Package kubevirt simulates KubeVirt 1.9 as far as a host drain meets it: its
// admission webhooks, the life cycles of VMs, VMIs and migrations, and the
// start, stop, restart and evacuate/cancel subresources. Launcher pods are real
// API objects, which the real scheduler places.
package kubevirt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/lab/simulator"
)

// user is who KubeVirt writes as. The webhook lets only this user change a VMI's status.
const user = "system:serviceaccount:kubevirt:kubevirt-controller"

// installationName names the KubeVirt object.
const installationName = "kubevirt"

// Options configures the simulated installation.
type Options struct {
	// DefaultEvictionStrategy is for VMIs that name none. It defaults to None.
	DefaultEvictionStrategy kubevirtv1.EvictionStrategy
	// NoEvacuateCancel acts as 1.6, which has neither evacuate/cancel nor the
	// EvictionRequested condition.
	NoEvacuateCancel bool
	// Migrations goes into the KubeVirt object, where it can be changed later. Only the two limits on
	// parallel migrations have an effect.
	Migrations kubevirtv1.MigrationConfiguration
}

// SideBySide returns the options for a lab that scenarios share. It lifts the limit of five migrations
// for the cluster, under which one scenario would wait for another.
func SideBySide() Options {
	return Options{Migrations: kubevirtv1.MigrationConfiguration{ParallelMigrationsPerCluster: new(uint32(1000))}}
}

// Privileged turns an admin's config into one that writes as KubeVirt does.
// Tests use it to plant states that are hard to reach, such as a stale mark.
func Privileged(admin *rest.Config) *rest.Config {
	config := rest.CopyConfig(admin)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	return config
}

type simulation struct {
	*simulator.Cluster
	Options
	timers simulator.Timers
	// migrationSlots keeps two migrations from taking the last slot.
	migrationSlots sync.Mutex
}

// Add installs KubeVirt into a cluster that is connected with a Privileged
// config. Once that has been started, WaitUntilServing says when it is in force.
func Add(ctx context.Context, infra *simulator.Cluster, opts Options) error {
	opts.DefaultEvictionStrategy = cmp.Or(opts.DefaultEvictionStrategy, kubevirtv1.EvictionStrategyNone)
	s := &simulation{Cluster: infra, Options: opts}
	if err := errors.Join(s.addHosts(), s.addVMs(), s.addVMIs(), s.addMigrations(), s.addEvacuations(), s.addServer(ctx), s.configure(ctx)); err != nil {
		return fmt.Errorf("installing KubeVirt: %w", err)
	}
	return nil
}

// configure creates the KubeVirt object.
func (s *simulation) configure(ctx context.Context) error {
	return s.Create(ctx, &kubevirtv1.KubeVirt{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: installationName},
		Spec:       kubevirtv1.KubeVirtSpec{Configuration: kubevirtv1.KubeVirtConfiguration{MigrationConfiguration: &s.Migrations}},
	})
}

func (s *simulation) evictionStrategy(vmi *kubevirtv1.VirtualMachineInstance) kubevirtv1.EvictionStrategy {
	if vmi.Spec.EvictionStrategy == nil {
		return s.DefaultEvictionStrategy
	}
	return *vmi.Spec.EvictionStrategy
}
