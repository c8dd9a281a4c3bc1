package night

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// migratingPool names the pool whose VMs KubeVirt migrates. All others are replaced.
const migratingPool = "plain"

const maintenanceManifest = `
apiVersion: evacuator.dev/v1alpha1
kind: HostMaintenance
metadata: {name: NAME, labels: {LABEL: NAME}}
spec:
  hostSelector: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [HOSTS]}]}
  SETTINGS
  work:
    doneWhen: Rebooted
    job:
      namespace: ` + jobNamespace + `
      template:
        metadata: {labels: {LABEL: NAME}}
        spec:
          template:
            metadata: {annotations: {` + knob.RebootsHost + `: 500ms}}
            spec: {containers: [{name: reboot, image: "` + fixture.AppImage + `"}]}
`

// run is one night, with hosts and a hub of its own.
type run struct {
	*WithT
	*fixture.Scenario
	t       *testing.T
	hosts   []string
	pools   []*fixture.Pool
	watcher *watcher.NightWatcher
}

// newRun gives the tenant a policy that replaces the run's nodes.
func newRun(t *testing.T, name string, hosts int) *run {
	t.Parallel()
	r := &run{WithT: NewWithT(t), Scenario: site.Scenario(name), t: t}
	var err error
	r.hosts, err = r.AddHosts(t.Context(), hosts)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(site.tenant.ApplyPolicy(t.Context(), fmt.Sprintf(
		"apiVersion: evacuator.dev/v1alpha1\nkind: EvacuationPolicy\nmetadata: {name: %s}\nspec: {nodeSelector: {matchLabels: {%s: %[1]s}}, strategies: [Replace]}",
		name, fixture.ScenarioLabel))).To(Succeed())
	return r
}

func (r *run) create(builder *fixture.PoolBuilder) *fixture.Pool {
	r.t.Helper()
	pool, err := builder.Create(r.t.Context())
	r.Expect(err).NotTo(HaveOccurred())
	r.pools = append(r.pools, pool)
	return pool
}

func (r *run) members(pool *fixture.Pool) []fixture.Member {
	r.t.Helper()
	members, err := pool.Members(r.t.Context())
	r.Expect(err).NotTo(HaveOccurred())
	return members
}

func (r *run) kubectl(as harness.Kubeconfig, args ...string) {
	r.t.Helper()
	_, err := as.Kubectl(r.t.Context(), args...)
	r.Expect(err).NotTo(HaveOccurred())
}

// begin starts the watcher and the hub, and creates a HostMaintenance that reboots these hosts.
// The watcher has its say at the end of the test, even of one that has failed.
func (r *run) begin(settings string, hosts ...string) {
	r.t.Helper()
	selector := fixture.ScenarioLabel + "=" + r.Name
	watching, stopWatching := context.WithCancel(context.Background())
	r.t.Cleanup(stopWatching)
	var err error
	r.watcher, err = watcher.StartNight(watching, site.infra, selector)
	r.Expect(err).NotTo(HaveOccurred())
	r.t.Cleanup(func() {
		defer time.AfterFunc(*patience, stopWatching).Stop()
		r.Expect(r.watcher.Violations(watching)).To(BeEmpty())
	})

	startHub(r.t, r.Name, selector)
	manifest := strings.NewReplacer("NAME", r.Name, "LABEL", fixture.ScenarioLabel, "HOSTS", strings.Join(hosts, ", "), "SETTINGS", settings).Replace(maintenanceManifest)
	_, err = site.admin.KubectlWithInput(r.t.Context(), manifest, "create", "--filename=-")
	r.Expect(err).NotTo(HaveOccurred())
}

func (r *run) maintenance() *watcher.Maintenance { return r.watcher.Now().Maintenance() }

// succeed waits for the night's end, and returns the number of moves. A hub that is down while a VM
// is replaced cannot tell that from a deletion, so either outcome will do.
func (r *run) succeed() (moves int) {
	r.t.Helper()
	r.Eventually(r.maintenance).Should(HaveField("Status.Phase", BeElementOf("Succeeded", "Failed")))
	status := r.maintenance().Status
	r.Expect(status.Hosts).To(HaveEach(HaveField("Phase", "Done")))
	for _, h := range status.Hosts {
		for _, move := range h.Moves {
			if strings.Contains(move.VM, migratingPool) {
				r.Expect(move.Outcome).To(Equal("Migrated"))
			} else {
				r.Expect(move.Outcome).To(BeElementOf("Replaced", "Deleted"))
			}
			moves += move.Count
		}
	}
	return moves
}

// deleteAndFindNothingLeft looks at the infra cluster as soon as the HostMaintenance is gone, since its finalizer must wait for all that.
func (r *run) deleteAndFindNothingLeft() {
	r.t.Helper()
	r.kubectl(site.admin, "delete", "hostmaintenance", r.Name, "--timeout", patience.String())
	r.Expect(r.watcher.Leftovers(r.t.Context())).To(Succeed())

	for _, pool := range r.pools {
		r.Expect(pool.WaitWhole(r.t.Context())).To(Succeed())
	}
	r.Eventually(func() (signs []string, err error) {
		var nodes corev1.NodeList
		err = r.User.List(r.t.Context(), &nodes, client.MatchingLabels{fixture.ScenarioLabel: r.Name})
		for i := range nodes.Items {
			signs = append(signs, watcher.SignsOfMaintenance(&nodes.Items[i])...)
		}
		return signs, err
	}).Should(BeEmpty(), "on the tenant's Nodes")
}
