// Package host reads and cordons the infra cluster's nodes, and says who moves each VM off its host.
package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/kubevirt/eviction"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Get returns the host of that name.
func Get(ctx context.Context, infra kubernetes.Interface, name string) (*corev1.Node, error) {
	node, err := infra.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, &UnknownError{name}
	case err != nil:
		return nil, fmt.Errorf("reading host %s: %w", name, err)
	default:
		return node, nil
	}
}

// Find is like Get, but returns nil if the caller lacks the right to read hosts.
func Find(ctx context.Context, infra kubernetes.Interface, name string) (*corev1.Node, error) {
	node, err := Get(ctx, infra, name)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return node, err
}

// FindMarked is like Find, but also returns nil for a deleted host that the mark of one of the VMIs still names.
func FindMarked(ctx context.Context, infra kubernetes.Interface, name string, vmis []vmi.VMI) (*corev1.Node, error) {
	node, err := Find(ctx, infra, name)
	if _, gone := errors.AsType[*UnknownError](err); gone && slices.ContainsFunc(vmis, func(v vmi.VMI) bool { return v.Mark == name }) {
		return nil, nil
	}
	return node, err
}

// UnknownError means that no host has this name. Without it, a typo would look like an empty host.
type UnknownError struct{ Name string }

func (e *UnknownError) Error() string {
	return fmt.Sprintf("the infra cluster has no host %s; kubectl get nodes lists them", e.Name)
}

// Cordon cordons or uncordons a host.
func Cordon(ctx context.Context, infra kubernetes.Interface, name string, cordoned bool) error {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, cordoned)
	if _, err := infra.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("changing the cordon of host %s: %w", name, err)
	}
	return nil
}

// Mover is who gets a VM off its host.
type Mover string

const (
	// Evacuator moves External VMs, on a request or a mark.
	Evacuator Mover = "Evacuator"
	// ClusterAPI is Cluster API's KubeVirt provider. It moves its own VMs, but only when they are marked.
	// It is the mover of those whose cluster Evacuator does not serve.
	ClusterAPI Mover = "ClusterAPI"
	// KubeVirt live-migrates the VM when its pod is evicted.
	KubeVirt Mover = "KubeVirt"
	// Shutdown means that evicting the pod stops the VM.
	Shutdown Mover = "Shutdown"
	// Nobody moves a VM that must live-migrate and cannot.
	Nobody Mover = "Nobody"
	// Unknown is for a VM whose eviction strategy cannot be determined.
	Unknown Mover = "Unknown"
)

// MoverOf says who moves the VM, by the same rules as KubeVirt's eviction webhook.
// It takes no Cluster API cluster to be served; Movers knows which are.
func MoverOf(v *vmi.VMI, infraDefault kubevirtv1.EvictionStrategy) Mover {
	if v.Unreadable != "" {
		return Unknown
	}
	switch strategy := eviction.StrategyOf(v, infraDefault); {
	case strategy == kubevirtv1.EvictionStrategyExternal && v.ClusterAPI:
		return ClusterAPI
	case strategy == kubevirtv1.EvictionStrategyExternal:
		return Evacuator
	case strategy == kubevirtv1.EvictionStrategyNone, strategy == kubevirtv1.EvictionStrategyLiveMigrateIfPossible && !v.Migratable:
		return Shutdown
	case strategy == kubevirtv1.EvictionStrategyLiveMigrate && !v.Migratable:
		return Nobody
	case strategy == kubevirtv1.EvictionStrategyLiveMigrate, strategy == kubevirtv1.EvictionStrategyLiveMigrateIfPossible:
		return KubeVirt
	default:
		return Unknown
	}
}

// WhyUnknown says why a VM's Mover is Unknown, and what to do about it.
func WhyUnknown(v *vmi.VMI) string {
	switch {
	case v.Unreadable != "":
		return "its VMI cannot be decoded (" + v.Unreadable + "); move or stop the VM by hand"
	case v.EvictionStrategy != "":
		return fmt.Sprintf("its eviction strategy %q is unknown to this version of Evacuator; upgrade, or move the VM by hand", v.EvictionStrategy)
	default:
		return "it has no eviction strategy; pass the infra cluster's default with --default-eviction-strategy"
	}
}

// Occupies reports whether the VM takes up the host.
func Occupies(v *vmi.VMI, hostName string) bool { return v.Host == hostName && !v.Ended() }
