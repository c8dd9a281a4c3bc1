package maintenance_test

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// The lab runs no containers, so this file stands in for the tools of the recipes, and for what their commands do to a host.

const standInTimeout = 2 * time.Minute

func until(ctx context.Context, what string, done func() (bool, error)) error {
	if err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(context.Context) (bool, error) { return done() }); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

func (s *recipeScene) podsOn(ctx context.Context, host, selector string) ([]corev1.Pod, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = s.Infra.List(ctx, &pods, client.MatchingFields{"spec.nodeName": host}, client.MatchingLabelsSelector{Selector: parsed})
	return pods.Items, err
}

func (s *recipeScene) hasRunningPod(ctx context.Context, host, selector string) (bool, error) {
	pods, err := s.podsOn(ctx, host, selector)
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !kubelet.PodFinished(&pod) }), err
}

// awaitJobPod returns the pod of the maintenance's Job on the host, once that has completed.
func (s *recipeScene) awaitJobPod(ctx context.Context, host string) (pod *corev1.Pod, err error) {
	err = until(ctx, "the Job on "+host, func() (bool, error) {
		pods, err := s.podsOn(ctx, host, v1alpha1.MaintenanceAnnotation+"="+s.Name)
		if len(pods) > 0 && pods[0].Status.Phase == corev1.PodSucceeded {
			pod = &pods[0]
		}
		return pod != nil, err
	})
	return pod, err
}

func (s *recipeScene) readHost(ctx context.Context, host string) (*corev1.Node, error) {
	n := &corev1.Node{}
	return n, s.Infra.Get(ctx, client.ObjectKey{Name: host}, n)
}

// drain is the one that both tools run.
func (s *recipeScene) drain(ctx context.Context, host string) error {
	_, err := admin.Kubectl(ctx, append(harness.DrainArgs(host), "--force")...)
	return err
}

// reboot returns once the host is back. It fails if the reboot could hit a VM.
func (s *recipeScene) reboot(ctx context.Context, host string) error {
	before, err := s.readHost(ctx, host)
	if err != nil {
		return err
	}
	hasVM, err := s.hasRunningPod(ctx, host, "kubevirt.io=virt-launcher")
	if err != nil {
		return err
	}
	if hasVM || !before.Spec.Unschedulable {
		return fmt.Errorf("host %s is rebooted while it has a VM or is not cordoned", host)
	}
	if err := s.Reboot(ctx, host, 500*time.Millisecond); err != nil {
		return err
	}
	return until(ctx, "the reboot of "+host, func() (bool, error) {
		n, err := s.readHost(ctx, host)
		return n.Status.NodeInfo.BootID != before.Status.NodeInfo.BootID, err
	})
}

// runScript takes the arguments of a container that has completed, and knows only the delayed reboot at their end.
func (s *recipeScene) runScript(ctx context.Context, host string, args []string) error {
	if !strings.HasSuffix(strings.Join(args, " "), "shutdown -r +1") {
		return fmt.Errorf("the script %q does not end with a delayed reboot", args)
	}
	return s.reboot(ctx, host)
}

// kured takes the steps of rebootAsRequired in kured's cmd/kured/main.go, at commit 51220cc.
type kured struct {
	*recipeScene
	sentinel             string
	blockingPodSelectors []string
	// lock is the annotation on kured's DaemonSet, with the default concurrency of one.
	lock chan struct{}
}

// newKured begins with the flag of kured's own manifest. It fails on a flag whose effect it does not know.
func (s *recipeScene) newKured() *kured {
	s.t.Helper()
	var patch []struct{ Value string }
	s.Expect(yaml.Unmarshal([]byte(s.recipe("kured-flags.yaml")), &patch)).To(Succeed())
	args := []string{"--reboot-sentinel=/sentinel/reboot-required"}
	for _, operation := range patch {
		args = append(args, operation.Value)
	}

	k, flags := &kured{recipeScene: s, lock: make(chan struct{}, 1)}, pflag.NewFlagSet("kured", pflag.ContinueOnError)
	flags.StringVar(&k.sentinel, "reboot-sentinel", "", "")
	flags.StringArrayVar(&k.blockingPodSelectors, "blocking-pod-selector", nil, "")
	period := flags.Duration("period", time.Hour, "")
	s.Expect(flags.Parse(args)).To(Succeed())
	s.Expect(*period).To(BeNumerically("<", 30*time.Minute), "kured must look well within the default work.timeout")
	return k
}

// run returns when kured has rebooted the host once.
func (k *kured) run(ctx context.Context, host string) error {
	var found *corev1.Node
	err := until(ctx, "kured to take "+host, func() (_ bool, err error) {
		if required, err := k.rebootRequired(ctx, host); err != nil || !required {
			return false, err
		}
		if found, err = k.readHost(ctx, host); err != nil {
			return false, err
		}
		if blocked, err := k.blocked(ctx, host); err != nil || blocked {
			return false, err
		}
		select {
		case k.lock <- struct{}{}:
			return true, nil
		default:
			return false, nil
		}
	})
	if err != nil {
		return err
	}
	defer func() { <-k.lock }()
	if err := k.drain(ctx, host); err != nil {
		return err
	}
	if err := k.reboot(ctx, host); err != nil || found.Spec.Unschedulable {
		return err
	}
	return k.Uncordon(ctx, host)
}

// rebootRequired looks for a pod that has touched the sentinel. kured's manifest mounts the host's /var/run at /sentinel.
func (k *kured) rebootRequired(ctx context.Context, host string) (bool, error) {
	pods, err := k.podsOn(ctx, host, v1alpha1.MaintenanceAnnotation)
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded && touchedOnHost(&pod) == strings.Replace(k.sentinel, "/sentinel/", "/var/run/", 1)
	}), err
}

// touchedOnHost returns the host's path of the file that a pod's "touch FILE" creates, or "".
func touchedOnHost(pod *corev1.Pod) string {
	container := pod.Spec.Containers[0]
	if len(container.Command) != 2 || container.Command[0] != "touch" {
		return ""
	}
	for _, mount := range container.VolumeMounts {
		for _, volume := range pod.Spec.Volumes {
			if volume.Name == mount.Name && volume.HostPath != nil && !mount.ReadOnly && path.Dir(container.Command[1]) == mount.MountPath {
				return path.Join(volume.HostPath.Path, path.Base(container.Command[1]))
			}
		}
	}
	return ""
}

func (k *kured) blocked(ctx context.Context, host string) (bool, error) {
	for _, selector := range k.blockingPodSelectors {
		if found, err := k.hasRunningPod(ctx, host, selector); err != nil || found {
			return true, err
		}
	}
	return false, nil
}

// upgradeController takes the steps of system-upgrade-controller's pkg/upgrade, at commit d357e23.
type upgradeController struct {
	*recipeScene
	plan upgradePlan
}

// upgradePlan has those fields of a Plan whose effect the stand-in knows, under their upstream names.
type upgradePlan struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta
	Spec     struct {
		Version, ServiceAccountName        string
		Concurrency, JobActiveDeadlineSecs int
		NodeSelector                       *metav1.LabelSelector
		Cordon                             bool
		Drain                              *struct{ Force bool }
		Upgrade                            struct {
			Image         string
			Command, Args []string
		}
	}
}

func (s *recipeScene) newUpgradeController(plan string) *upgradeController {
	s.t.Helper()
	c := &upgradeController{recipeScene: s}
	s.Expect(yaml.UnmarshalStrict([]byte(plan), &c.plan)).To(Succeed())
	s.Expect(c.plan.Spec).To(And(HaveField("Version", Not(BeEmpty())), HaveField("Concurrency", BeNumerically(">=", len(s.hosts)))))
	return c
}

// run returns when the Plan has been applied to the host.
func (c *upgradeController) run(ctx context.Context, host string) error {
	spec := c.plan.Spec
	selector, err := metav1.LabelSelectorAsSelector(spec.NodeSelector)
	if err != nil {
		return err
	}
	err = until(ctx, "the Plan to select "+host, func() (bool, error) {
		n, err := c.readHost(ctx, host)
		return selector.Matches(labels.Set(n.Labels)), err
	})
	if err == nil && spec.Drain != nil {
		err = c.drain(ctx, host)
	}
	// The Job completes here, a minute before the reboot that it has asked for. Either setting then lifts anyone's cordon.
	if err == nil && (spec.Cordon || spec.Drain != nil) {
		err = c.Uncordon(ctx, host)
	}
	if err != nil {
		return err
	}
	return c.runScript(ctx, host, spec.Upgrade.Args)
}
