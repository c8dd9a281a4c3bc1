package host

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestMoverOf(t *testing.T) {
	for _, c := range []struct {
		vmi  vmi.VMI
		want Mover
	}{
		{vmi.VMI{EvictionStrategy: "External", Migratable: true}, Evacuator},
		{vmi.VMI{EvictionStrategy: "External", ClusterAPI: true}, ClusterAPI},
		{vmi.VMI{EvictionStrategy: "LiveMigrate", Migratable: true}, KubeVirt},
		{vmi.VMI{EvictionStrategy: "LiveMigrate"}, Nobody},
		{vmi.VMI{EvictionStrategy: "LiveMigrateIfPossible", Migratable: true}, KubeVirt},
		{vmi.VMI{EvictionStrategy: "LiveMigrateIfPossible"}, Shutdown},
		{vmi.VMI{EvictionStrategy: "None"}, Shutdown},
		{vmi.VMI{EvictionStrategy: "None", Unreadable: "a field has the wrong type"}, Unknown},
		{vmi.VMI{EvictionStrategy: "Teleport"}, Unknown},
		{vmi.VMI{}, Unknown},
	} {
		if got := MoverOf(&c.vmi, ""); got != c.want {
			t.Errorf("MoverOf(%+v) = %s, want %s", c.vmi, got, c.want)
		}
	}
	NewWithT(t).Expect(MoverOf(&vmi.VMI{}, "External")).To(Equal(Evacuator))
}
