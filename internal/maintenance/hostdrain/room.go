package hostdrain

import (
	"context"

	"github.com/evacuator/evacuator/internal/maintenance/room"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// Shortage is a VM that would find no room on the other hosts.
type Shortage struct {
	Namespace string `json:"namespace"`
	VMI       string `json:"vmi"`
	Message   string `json:"message"`
}

// CheckRoom estimates which VMs would find no room. It reads all hosts and pods, so call it once, before the first Pass.
// It leaves out a VM that was asked to leave earlier, since its replacement may have taken its room already.
func (d *Drainer) CheckRoom(ctx context.Context) ([]Shortage, error) {
	cluster, err := room.Read(ctx, d.Infra.Clientset, room.Scope{Host: d.Host}, room.Options{DefaultStrategy: d.DefaultStrategy})
	if err != nil {
		return nil, err
	}
	estimate := cluster.Estimate(d.Host, room.Targets{})
	var shortages []Shortage
	for _, vm := range cluster.VMsOn(d.Host) {
		if problem := estimate.VMs[vm.Key].Problem; problem != "" && !predicate.Asks(&vm.VMI.VMI) {
			shortages = append(shortages, Shortage{Namespace: vm.Key.Namespace, VMI: vm.Key.Name, Message: problem})
		}
	}
	return shortages, nil
}
