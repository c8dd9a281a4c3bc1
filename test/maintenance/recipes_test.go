package maintenance_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

const (
	recipePage = "../../docs/maintenance-recipes.md"
	recipeDir  = "../../docs/examples/maintenance"
)

// recipeScene has two hosts, the first with an External VM, and notes what no recipe may do to them.
type recipeScene struct {
	*scene
	workers *fixture.Pool
	bootIDs map[string]string

	vmis *harness.Follower[*kubevirtv1.VirtualMachineInstance]
	// marked may be read once vmis has stopped.
	marked sets.Set[string]
}

func newRecipeScene(t *testing.T) *recipeScene {
	s := &recipeScene{scene: newScene(t, 2), bootIDs: map[string]string{}, marked: sets.New[string]()}
	s.workers = s.create(s.Pool("workers").On(s.hosts[0], 1))
	s.policy("strategies: [Replace]")
	for _, host := range s.hosts {
		s.bootIDs[host] = s.host(host).Status.NodeInfo.BootID
	}
	var err error
	s.vmis, err = harness.Follow(t.Context(), s.Infra, &kubevirtv1.VirtualMachineInstanceList{}, func(vmis []*kubevirtv1.VirtualMachineInstance) {
		for _, v := range vmis {
			if v.Status.EvacuationNodeName != "" && ptr.Deref(v.Spec.EvictionStrategy, "") == kubevirtv1.EvictionStrategyExternal {
				s.marked.Insert(v.Name)
			}
		}
	}, client.MatchingLabels{fixture.ScenarioLabel: s.Name})
	s.Expect(err).NotTo(HaveOccurred())
	return s
}

// recipe returns a file that the page shows, with the two changes that the page asks its reader to make.
func (s *recipeScene) recipe(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(recipeDir, name))
	s.Expect(err).NotTo(HaveOccurred())
	page, err := os.ReadFile(recipePage)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(strings.Contains(string(page), "```yaml\n"+string(text)+"```")).To(BeTrue(), "%s must show %s as it is", recipePage, name)
	return strings.NewReplacer("kernel", s.Name, "rack: r1", fixture.ScenarioLabel+": "+s.Name).Replace(string(text))
}

func (s *recipeScene) apply(manifest string) {
	s.t.Helper()
	_, err := admin.KubectlWithInput(s.t.Context(), manifest, "apply", "--filename=-")
	s.Expect(err).NotTo(HaveOccurred())
}

// onEachHost runs a tool's work for all hosts side by side, and waits for it.
func (s *recipeScene) onEachHost(work func(ctx context.Context, host string) error) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), standInTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for _, host := range s.hosts {
		group.Go(func() error { return work(ctx, host) })
	}
	s.Expect(group.Wait()).To(Succeed())
}

func (s *recipeScene) markedVMs() []string {
	s.t.Helper()
	s.Expect(s.vmis.Stop(s.t.Context())).To(Succeed())
	return sets.List(s.marked)
}

func (s *recipeScene) expectPatchedWithoutAMark() {
	s.t.Helper()
	s.Expect(s.await(succeeded()).Hosts[0].Moves).To(HaveLen(1))
	for _, host := range s.hosts {
		s.Expect(s.host(host)).To(And(inService(), HaveField("Status.NodeInfo.BootID", Not(Equal(s.bootIDs[host])))))
	}
	s.Expect(s.workers.WaitWhole(s.t.Context())).To(Succeed())
	s.Expect(s.markedVMs()).To(BeEmpty())
}

func TestTheRecipeForARebootJob(t *testing.T) {
	s := newRecipeScene(t)
	s.apply(s.recipe("reboot.yaml"))
	s.onEachHost(func(ctx context.Context, host string) error {
		pod, err := s.awaitJobPod(ctx, host)
		if err != nil {
			return err
		}
		return s.runScript(ctx, host, pod.Spec.Containers[0].Args)
	})
	s.expectPatchedWithoutAMark()
}

// This takes Ansible's place: it runs the playbook's commands, and reboots the host where the playbook includes the patch tasks.
func TestTheRecipeForAnsible(t *testing.T) {
	s := newRecipeScene(t)
	var plays []struct {
		Vars  map[string]string
		Tasks []struct {
			Command struct{ Argv []string } `json:"ansible.builtin.command"`
			Include string                  `json:"ansible.builtin.include_tasks"`
		}
	}
	s.Expect(yaml.Unmarshal([]byte(s.recipe("playbook.yaml")), &plays)).To(Succeed())
	s.Expect(filepath.Join(recipeDir, plays[0].Vars["patch_tasks"])).To(BeARegularFile())

	s.apply(s.recipe("ansible.yaml"))
	s.onEachHost(func(ctx context.Context, host string) (err error) {
		variables := strings.NewReplacer("{{ inventory_hostname }}", host, "{{ maintenance }}", plays[0].Vars["maintenance"])
		for _, task := range plays[0].Tasks {
			if argv := slices.Clone(task.Command.Argv); len(argv) > 0 {
				for i := range argv {
					argv[i] = variables.Replace(argv[i])
				}
				_, err = admin.Kubectl(ctx, argv[1:]...)
			} else if task.Include != "" {
				err = s.reboot(ctx, host)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	s.expectPatchedWithoutAMark()
}

func TestTheRecipeForKured(t *testing.T) {
	s := newRecipeScene(t)
	k := s.newKured()
	s.apply(s.recipe("kured.yaml"))
	s.onEachHost(k.run)
	s.expectPatchedWithoutAMark()
}

func TestKuredWouldMarkVMsWithoutTheRecipesSafeguard(t *testing.T) {
	s := newRecipeScene(t)
	s.Expect(s.workers.SetKnob(t.Context(), knob.NeverBoots, "true")).To(Succeed())
	k, host := s.newKured(), s.hosts[0]
	s.Expect(k.blocked(t.Context(), host)).To(BeTrue())

	k.blockingPodSelectors = nil
	s.Expect(k.blocked(t.Context(), host)).To(BeFalse())
	go func() { _ = s.drain(t.Context(), host) }() // It cannot finish, and ends with the test.
	s.Eventually(func() (list kubevirtv1.VirtualMachineInstanceList, err error) {
		err = s.Infra.List(t.Context(), &list, client.MatchingLabels{fixture.ScenarioLabel: s.Name})
		return list, err
	}).Should(HaveField("Items", ContainElement(HaveField("Status.EvacuationNodeName", host))))
	s.Expect(s.markedVMs()).To(HaveLen(1))
}

func TestTheRecipeForSystemUpgradeController(t *testing.T) {
	s := newRecipeScene(t)
	plan, maintenance, _ := strings.Cut(s.recipe("system-upgrade.yaml"), "---\n")
	controller := s.newUpgradeController(plan)
	s.apply(maintenance)
	s.onEachHost(controller.run)
	s.expectPatchedWithoutAMark()
}
