package host

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Outage is a host that is down.
type Outage struct {
	Host string `json:"host"`
	// Message says since when, and what to do.
	Message string `json:"message"`
	// NeedsPerson is false once the host has the out-of-service taint, since Kubernetes then removes its pods.
	NeedsPerson bool `json:"needsPerson"`
}

// Down returns nil unless the host reports that it is not Ready, or has stopped reporting. The host may be nil.
func Down(h *corev1.Node) *Outage {
	if h == nil || node.Ready(h) || node.Condition(h, corev1.NodeReady) == nil {
		return nil
	}
	down := fmt.Sprintf("Host %s has not been Ready since %s", h.Name, phrase.Time(node.ReadinessSince(h)))
	if node.HasTaint(h, corev1.TaintNodeOutOfService) {
		return &Outage{Host: h.Name, Message: fmt.Sprintf(
			"%s. It has the taint %s, so Kubernetes removes its pods; take the taint off when the host is back", down, corev1.TaintNodeOutOfService)}
	}
	return &Outage{Host: h.Name, NeedsPerson: true, Message: fmt.Sprintf(
		"%s. While it is down, its VMs and pods can neither migrate nor be removed, whatever the deadline. "+
			"Bring it back, or make sure that it is powered off and run kubectl taint node %s %s=nodeshutdown:NoExecute. "+
			"Never taint a host that may still run: its VMs could start a second time and corrupt their disks", down, h.Name, corev1.TaintNodeOutOfService)}
}
