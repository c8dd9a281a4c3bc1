package drain

import (
	"context"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	kubectldrain "k8s.io/kubectl/pkg/drain"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// survey is the host at one moment. The VMIs are read after the pods, so each launcher's is there unless it is gone.
type survey struct {
	host *corev1.Node
	// pods are those that kubectl drain would evict.
	pods []corev1.Pod
	vmis map[types.NamespacedName]*vmi.VMI
	// refusals are the pods that it would refuse to.
	refusals []error

	infraDefault kubevirtv1.EvictionStrategy
}

func (d *drainer) kubectl(ctx context.Context) *kubectldrain.Helper {
	return &kubectldrain.Helper{
		Ctx: ctx, Client: d.infra.Clientset, Out: io.Discard, ErrOut: io.Discard,
		Force: d.force, IgnoreAllDaemonSets: d.ignoreDaemonSets, GracePeriodSeconds: d.gracePeriod, SkipWaitForDeleteTimeoutSeconds: d.skipWaitForDelete,
		// Every launcher has emptyDirs, and most lose nothing by it: see losesData.
		DeleteEmptyDirData: true,
	}
}

func (d *drainer) survey(ctx context.Context) (*survey, error) {
	node, err := host.Get(ctx, d.infra.Clientset, d.host)
	if err != nil {
		return nil, err
	}
	pods, errs := d.kubectl(ctx).GetPodsForDeletion(d.host)
	if pods == nil {
		return nil, fmt.Errorf("listing the pods of host %s: %w", d.host, errs[0])
	}
	s := &survey{host: node, pods: pods.Pods(), refusals: errs, vmis: map[types.NamespacedName]*vmi.VMI{}, infraDefault: d.defaultStrategy}
	labelled, err := d.infra.ListVMIs(ctx, client.MatchingLabels{kubevirtv1.NodeNameLabel: d.host})
	if err != nil {
		return nil, err
	}
	for i := range labelled {
		s.vmis[client.ObjectKeyFromObject(&labelled[i])] = &labelled[i]
	}
	// A VM that is starting, or migrating to or from the host, has a pod here and no such label.
	for i := range s.pods {
		if key, isLauncher := host.LauncherOf(&s.pods[i]); isLauncher && s.vmis[key] == nil {
			if s.vmis[key], err = d.infra.FindVMI(ctx, key); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// occupants returns the VMs on the host that this mover moves.
func (s *survey) occupants(mover host.Mover) []*vmi.VMI {
	var vmis []*vmi.VMI
	for _, v := range s.vmis {
		if v != nil && host.Occupies(v, s.host.Name) && host.MoverOf(v, s.infraDefault) == mover {
			vmis = append(vmis, v)
		}
	}
	return vmis
}

// mover returns "" for a pod that is no launcher, and Unknown for one whose VMI is gone.
func (s *survey) mover(pod *corev1.Pod) host.Mover {
	switch key, isLauncher := host.LauncherOf(pod); {
	case !isLauncher:
		return ""
	case s.vmis[key] == nil:
		return host.Unknown
	default:
		return host.MoverOf(s.vmis[key], s.infraDefault)
	}
}

// mayEvict is false for a pod whose eviction might mark a VM that Evacuator moves.
func (s *survey) mayEvict(pod *corev1.Pod) bool {
	mover := s.mover(pod)
	return mover != host.Evacuator && mover != host.Unknown
}

func (s *survey) losesData(pod *corev1.Pod) bool {
	// The pod of a hotplugged volume has an emptyDir too, and keeps nothing in it.
	if pod.Labels[kubevirtv1.AppLabel] == "hotplug-disk" {
		return false
	}
	mover := s.mover(pod)
	return (mover == "" || mover == host.Shutdown) && host.Running(pod) && pod.DeletionTimestamp == nil &&
		slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.EmptyDir != nil })
}

// obstacles returns what would keep the drain from ending however long it waited.
func (s *survey) obstacles(deleteEmptyDirData bool) error {
	errs := slices.Clone(s.refusals)
	var lossy []string
	for i := range s.pods {
		if !deleteEmptyDirData && s.losesData(&s.pods[i]) {
			lossy = append(lossy, client.ObjectKeyFromObject(&s.pods[i]).String())
		}
	}
	if len(lossy) > 0 {
		errs = append(errs, fmt.Errorf("evicting %s would lose emptyDir data (use --delete-emptydir-data to allow that)", phrase.Names(lossy)))
	}
	for _, v := range s.occupants(host.Unknown) {
		errs = append(errs, fmt.Errorf("there is no telling who moves VM %s: %s", client.ObjectKeyFromObject(v), host.WhyUnknown(v)))
	}
	if len(errs) == 0 {
		return nil
	}
	return &exit.Error{Code: exit.Attention, Err: utilerrors.NewAggregate(errs)}
}
