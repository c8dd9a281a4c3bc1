package hostdrain

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	kubectldrain "k8s.io/kubectl/pkg/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// contents is what is on the host at one moment. The VMIs are read after the pods,
// so a launcher pod lacks its VMI only if that VMI has been deleted.
type contents struct {
	host *corev1.Node
	// pods are those that kubectl drain would evict.
	pods []corev1.Pod
	vmis map[types.NamespacedName]*vmi.VMI
	// refusals say which pods kubectl drain would refuse to evict, and why.
	refusals []error
	// migrations are read only while KubeVirt has a VM to migrate.
	migrations host.Migrations

	movers host.Movers
	readAt time.Time
}

func (d *Drainer) kubectl(ctx context.Context) *kubectldrain.Helper {
	return &kubectldrain.Helper{
		Ctx: ctx, Client: d.Infra.Clientset, Out: io.Discard, ErrOut: io.Discard,
		Force: d.Force, IgnoreAllDaemonSets: d.IgnoreDaemonSets,
		GracePeriodSeconds: d.GracePeriodSeconds, SkipWaitForDeleteTimeoutSeconds: d.SkipWaitForDeleteTimeoutSeconds,
		// Every launcher pod has emptyDir volumes, yet most lose no data. losesData makes this check instead.
		DeleteEmptyDirData: true,
	}
}

func (d *Drainer) readContents(ctx context.Context) (*contents, error) {
	hostNode, err := host.Get(ctx, d.Infra.Clientset, d.Host)
	if err != nil {
		return nil, err
	}
	pods, errs := d.kubectl(ctx).GetPodsForDeletion(d.Host)
	if pods == nil {
		return nil, fmt.Errorf("listing the pods of host %s: %w", d.Host, errs[0])
	}
	c := &contents{host: hostNode, pods: pods.Pods(), refusals: errs, vmis: map[types.NamespacedName]*vmi.VMI{}, readAt: d.Clock.Now()}
	onHost, err := d.Infra.VMIsOn(ctx, d.Host)
	if err != nil {
		return nil, err
	}
	for _, v := range onHost {
		c.vmis[client.ObjectKeyFromObject(v)] = v
	}
	// A VM that is starting, or migrating to or from the host, has a pod here and no such label.
	for i := range c.pods {
		if key, isLauncher := host.LauncherOf(&c.pods[i]); isLauncher && c.vmis[key] == nil {
			if c.vmis[key], err = d.Infra.FindVMI(ctx, key); err != nil {
				return nil, err
			}
		}
	}
	if c.movers, err = host.ReadMovers(ctx, d.Infra.Clientset, d.DefaultStrategy, maps.Values(c.vmis)); err != nil {
		return nil, err
	}
	return c, nil
}

// moverOf leaves a VM to a manager that is still at work on it, even if its cluster
// no longer counts as served. A mark would have the provider drain the node at the same time.
func (c *contents) moverOf(v *vmi.VMI) host.Mover {
	mover := c.movers.Of(v)
	if mover == host.ClusterAPI && progress.AtWork(v, c.readAt) {
		return host.Evacuator
	}
	return mover
}

// vmsMovedBy returns the VMs on the host that this mover moves.
func (c *contents) vmsMovedBy(mover host.Mover) []*vmi.VMI {
	var vmis []*vmi.VMI
	for _, v := range c.vmis {
		if v != nil && host.Occupies(v, c.host.Name) && c.moverOf(v) == mover {
			vmis = append(vmis, v)
		}
	}
	return vmis
}

// mover returns "" for a pod that is not a launcher, and Unknown for one whose VMI is gone.
func (c *contents) mover(pod *corev1.Pod) host.Mover {
	switch key, isLauncher := host.LauncherOf(pod); {
	case !isLauncher:
		return ""
	case c.vmis[key] == nil:
		return host.Unknown
	default:
		return c.moverOf(c.vmis[key])
	}
}

// vmIn returns the VM that runs in the pod, or nil. The target pod of a migration has none yet.
func (c *contents) vmIn(pod *corev1.Pod) *vmi.VMI {
	key, isLauncher := host.LauncherOf(pod)
	if v := c.vmis[key]; isLauncher && v != nil && host.Occupies(v, c.host.Name) {
		return v
	}
	return nil
}

// mayEvict is false for a pod whose eviction might mark a VM that Evacuator moves.
func (c *contents) mayEvict(pod *corev1.Pod) bool {
	mover := c.mover(pod)
	return mover != host.Evacuator && mover != host.Unknown
}

func (c *contents) toleratesCordon(vmiKey types.NamespacedName) bool {
	return slices.ContainsFunc(c.pods, func(pod corev1.Pod) bool {
		key, isLauncher := host.LauncherOf(&pod)
		return isLauncher && key == vmiKey && node.ToleratesCordon(&pod)
	})
}

func (c *contents) losesData(pod *corev1.Pod) bool {
	// The pod of a hotplugged volume has an emptyDir too, and keeps nothing in it.
	if host.IsAttachment(pod) {
		return false
	}
	mover := c.mover(pod)
	return (mover == "" || mover == host.Shutdown) && host.Running(pod) && pod.DeletionTimestamp == nil &&
		slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.EmptyDir != nil })
}

// checkDrainable returns a BlockedError for anything that no amount of waiting would resolve.
func (c *contents) checkDrainable(deleteEmptyDirData bool) error {
	errs := slices.Clone(c.refusals)
	var lossy []string
	for i := range c.pods {
		if !deleteEmptyDirData && c.losesData(&c.pods[i]) {
			lossy = append(lossy, client.ObjectKeyFromObject(&c.pods[i]).String())
		}
	}
	if len(lossy) > 0 {
		errs = append(errs, fmt.Errorf("evicting %s would lose emptyDir data (use --delete-emptydir-data to allow that)", phrase.Names(lossy)))
	}
	for _, v := range c.vmsMovedBy(host.Unknown) {
		errs = append(errs, fmt.Errorf("cannot tell who moves VM %s: %s", client.ObjectKeyFromObject(v), host.WhyUnknown(v)))
	}
	if len(errs) == 0 {
		return nil
	}
	return &BlockedError{Err: utilerrors.NewAggregate(errs)}
}
