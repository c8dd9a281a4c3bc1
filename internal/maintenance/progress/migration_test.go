package progress

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
)

type migration = kubevirtv1.VirtualMachineInstanceMigration

func migrationIn(phase kubevirtv1.VirtualMachineInstanceMigrationPhase, age time.Duration) migration {
	m := migration{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", CreationTimestamp: metav1.NewTime(now.Add(-age))}}
	m.Spec.VMIName, m.Status.Phase = "web-1", phase
	return m
}

func TestOfMigration(t *testing.T) {
	pending, deleted := migrationIn("Pending", 0), migrationIn("PreparingTarget", 0)
	deleted.DeletionTimestamp = &deleted.CreationTimestamp
	for name, c := range map[string]struct {
		migrations []migration
		want       v1alpha1.Reason
	}{
		"none":                        {nil, ""},
		"only an ended one":           {[]migration{migrationIn("Failed", time.Hour)}, ""},
		"waiting for its turn":        {[]migration{pending}, v1alpha1.ReasonMigrationQueued},
		"after a failure":             {[]migration{pending, migrationIn("Failed", time.Minute)}, v1alpha1.ReasonMigrationBackoff},
		"after a failure, long since": {[]migration{pending, migrationIn("Succeeded", time.Minute), migrationIn("Failed", time.Hour)}, v1alpha1.ReasonMigrationQueued},
		"running after a failure":     {[]migration{migrationIn("Running", 0), migrationIn("Failed", time.Minute)}, v1alpha1.ReasonMigrationInProgress},
		"deleted":                     {[]migration{deleted}, v1alpha1.ReasonMigrationAborting},
	} {
		if got, _ := OfMigration(subject{}.vmi(), host.NewMigrations(c.migrations)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhichRemainingVMNeedsAPerson(t *testing.T) {
	cordoned, draining := HostState{Cordoned: true}, HostState{Cordoned: true, Evacuating: true}
	for name, c := range map[string]struct {
		state                       HostState
		migratable, migrating, want bool
	}{
		"not on a host in service":        {},
		"one that nothing asks to leave":  {state: cordoned, migratable: true, want: true},
		"not one that a drain takes last": {state: draining, migratable: true},
		"not one that is migrating":       {state: cordoned, migratable: true, migrating: true},
		"one that a drain cannot move":    {state: draining, want: true},
	} {
		v := subject{strategy: "LiveMigrate"}.vmi()
		v.Migratable, v.Migrating = c.migratable, c.migrating
		if got := RemainingOf(v, host.MoverOf(v, ""), c.state, host.Migrations{}); got.NeedsPerson != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTheDestinationIsNotTheEvacuationsHost(t *testing.T) {
	for name, c := range map[string]struct {
		outcome             string
		migratedAgo         time.Duration
		host                string
		leftByLastMigration bool
	}{
		"migrated":                 {"Migrated", 11 * time.Minute, "", true},
		"and migrated again since": {"Migrated", time.Minute, "", false},
		"migrated only before":     {"Cancelled", 2 * time.Hour, "host-7", false},
	} {
		t.Run(name, func(t *testing.T) {
			v := subject{status: fmt.Sprintf(`{"outcome":%q,`, c.outcome) + status("Succeeded", "", -10*time.Minute)[1:]}.vmi()
			v.MigratedAt = now.Add(-c.migratedAgo)
			entry, _ := FromVMI(v, now)
			g := NewWithT(t)
			g.Expect(entry.Host).To(Equal(c.host))
			g.Expect(LeftByLastMigration(v)).To(Equal(c.leftByLastMigration))
		})
	}
}
