package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/test/harness"
)

const (
	// flatCost limits the bytes and requests of one evacuation in a large cluster, as a multiple of those in a small one.
	flatCost = 1.5
	// maxInSequence limits the requests, one after another, from a mark to the Machine's deletion.
	maxInSequence = 20
	// The limits of the manager's and the hub's manifests, in MiB.
	managerMemoryLimit, hubMemoryLimit = 512, 2048

	marksAtOnce = 20
	// The pools before this one are for single evacuations.
	firstMarkedPool = 7
	// The first node of a pool has no pods, and the second has one of each app.
	emptyNode, busyNode = 0, 1
)

func TestTheCostOfAnEvacuationFollowsItsPool(t *testing.T) {
	g, p := NewWithT(t), newPooledSite(newSite(t), 3)
	p.growTo(30, 0)
	_, m := p.startMetered()
	bare, small := p.evacuate(m, 0, emptyNode), p.evacuate(m, 1, busyNode)
	p.growTo(200, 100)
	p.awaitArchive()
	large := p.evacuate(m, 2, busyNode)

	g.Expect(bare.rounds).To(BeNumerically("<=", maxInSequence), "%s", bare)
	g.Expect(large.bytes).To(BeNumerically("<=", flatCost*float64(small.bytes)), "%s", large)
	g.Expect(large.requests).To(BeNumerically("<=", flatCost*float64(small.requests)), "%s", large)
	g.Expect(large.log).NotTo(ContainElement(MatchRegexp(`list (pods|deployments|nodes|machines|evacuations) $`)), "each of these lists has a selector")
	var volumeLists []string
	g.Expect(large.log).To(ContainElement(ContainSubstring("list persistentvolumes"), &volumeLists))
	g.Expect(len(volumeLists)).To(BeNumerically("<=", 3), "at the start, before the cordon and before the deletion")
	t.Logf("%d %d %d %d\n%s\n\n%s", small.bytes, small.requests, large.bytes, large.requests, bare, large)
}

// BenchmarkReads measures one Delete under a policy as the cluster grows, and the memory for many at
// once in the largest cluster that Kubernetes supports. It fails where a target is missed.
func BenchmarkReads(b *testing.B) {
	p := newPooledSite(newSite(b), firstMarkedPool+2*marksAtOnce)
	p.growVolumesTo(100)
	table := newTable(b)
	type measured struct {
		bare, busy cost
		memory     float64
	}
	var sizes []measured
	for i, size := range []struct{ nodes, records int }{{100, 0}, {1_000, 0}, {5_000, 14_000}} {
		p.growTo(size.nodes, size.records)
		manager, m := p.startMetered()
		p.awaitArchive()
		sizes = append(sizes, measured{p.evacuate(m, 2*i, emptyNode), p.evacuate(m, 2*i+1, busyNode), p.peakMemory(manager.Process)})
		manager.Kill()
		fmt.Printf("%d Nodes and %d finished Evacuations: peak memory %.0f MiB\n", size.nodes, size.records, sizes[i].memory)
	}
	small, large := sizes[0], sizes[len(sizes)-1]
	for _, node := range []struct {
		title        string
		small, large cost
	}{{"One Delete of a node with no pods", small.bare, large.bare}, {fmt.Sprintf("One Delete of a node with %d pods", appsPerPool), small.busy, large.busy}} {
		table.begin(node.title, "100 Nodes", "5,000")
		table.row("Read (kB)", float64(node.small.bytes)/1000, float64(node.large.bytes)/1000, flatCost)
		table.row("Requests", float64(node.small.requests), float64(node.large.requests), flatCost)
		table.end()
		table.begin(node.title, "target", "5,000 Nodes")
		table.row("Requests in sequence", maxInSequence, float64(node.large.rounds), 1)
		table.end()
	}

	p.growVolumesTo(5_000)
	manager, m := p.startMetered()
	manyVolumes := p.evacuate(m, firstMarkedPool-1, busyNode)
	manager.Kill()
	table.begin("The same, with a volume for each Node", "100 Nodes", "5,000")
	table.row("Read (kB)", float64(small.busy.bytes)/1000, float64(manyVolumes.bytes)/1000, flatCost)
	table.row("Requests", float64(small.busy.requests), float64(manyVolumes.requests), flatCost)
	table.end()

	table.begin(fmt.Sprintf("%d marks at 5,000 Nodes", marksAtOnce), "limit", "peak")
	limitMemory(b, managerMemoryLimit)
	manager = p.startManager(harness.Kubeconfig(p.userServer.Kubeconfig), harness.Kubeconfig(p.infraServer.Kubeconfig))
	table.row("The manager's memory (MiB)", managerMemoryLimit, p.memoryForMarks(manager, firstMarkedPool), 1)
	limitMemory(b, hubMemoryLimit)
	table.row("The hub's memory (MiB)", hubMemoryLimit, p.memoryForMarks(p.startHub(), firstMarkedPool+marksAtOnce), 1)
	table.end()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(large.busy.bytes)/float64(small.busy.bytes), "bytes-ratio")
	b.ReportMetric(float64(large.busy.requests)/float64(small.busy.requests), "requests-ratio")
}

// limitMemory gives the programs that start next the GOMEMLIMIT that they would set in a container of so many MiB.
func limitMemory(b *testing.B, limit int) { b.Setenv("GOMEMLIMIT", fmt.Sprint(limit*9/10, "MiB")) }

func (p *pooledSite) startManager(user, infra harness.Kubeconfig) *harness.Manager {
	p.b.Helper()
	manager, err := harness.StartManager(p.b.Context(), harness.ManagerOptions{
		Credentials: harness.Credentials{User: user, Infra: infra}, LogFile: filepath.Join(p.b.TempDir(), "log"),
		Flags: []string{"--cluster-name=" + clusterName, "--infra-namespace=" + vmiNamespace, "--leader-elect=false"},
	})
	p.must(err)
	p.b.Cleanup(manager.Kill)
	return manager
}

func (p *pooledSite) startMetered() (*harness.Manager, *meter) {
	p.b.Helper()
	m := &meter{}
	return p.startManager(p.metered(p.userServer, m), p.metered(p.infraServer, m)), m
}

func (p *pooledSite) startHub() *harness.Manager {
	p.b.Helper()
	ctx := p.b.Context()
	kubeconfig, err := harness.SetupHub(ctx, p.b.TempDir(), harness.Kubeconfig(p.infraServer.Kubeconfig))
	p.must(err)
	hub, err := harness.StartHub(ctx, harness.HubOptions{Kubeconfig: kubeconfig, LogFile: filepath.Join(p.b.TempDir(), "log")})
	p.must(err)
	p.b.Cleanup(hub.Kill)
	user, err := os.ReadFile(p.userServer.Kubeconfig)
	p.must(errors.Join(err, p.join(ctx, clusterName, user)))
	p.awaitFleet(1, 0)
	return hub
}

// awaitArchive waits until the manager has labelled the records that finished yesterday, and counted the policy's nodes.
func (p *pooledSite) awaitArchive() {
	p.b.Helper()
	p.await("the old records to be archived", func(ctx context.Context) bool {
		last := finishedRecord(p.records - 1)
		var others v1alpha1.EvacuationList
		p.must(p.user.List(ctx, &others, client.MatchingLabelsSelector{Selector: record.NotArchived}, client.Limit(1)))
		return len(others.Items) == 0 || others.Items[0].Name > last.Name
	})
}

// evacuate returns the cost from the mark of a pool's node to the deletion of its Machine.
func (p *pooledSite) evacuate(m *meter, pool, node int) cost {
	p.b.Helper()
	deletions, i := p.watchDeletions(), pool*poolSize+node
	defer deletions.stop()
	p.await("the manager to count the nodes", func(ctx context.Context) bool {
		policy := &v1alpha1.EvacuationPolicy{}
		p.must(p.user.Get(ctx, client.ObjectKey{Name: policyName}, policy))
		return int(policy.Status.Nodes) == p.pools*poolSize
	})
	time.Sleep(2 * roundQuiet)
	m.take()
	p.must(p.mark(p.b.Context(), i))
	deletions.last(i, i+1)
	time.Sleep(roundQuiet / 3) // The deletion's reply is still held back, so nothing else has begun.
	taken := m.take()
	p.must(p.removeVM(p.b.Context(), i))
	p.awaitEnd(i)
	return taken
}

// memoryForMarks marks one node in each of many pools at once, and ends the program.
func (p *pooledSite) memoryForMarks(program *harness.Manager, firstPool int) float64 {
	p.b.Helper()
	deletions, began := p.watchDeletions(), time.Now()
	defer deletions.stop()
	defer program.Kill()
	p.each(firstPool, firstPool+marksAtOnce, marksAtOnce, func(ctx context.Context, pool int) error { return p.mark(ctx, pool*poolSize+busyNode) })
	for pool := firstPool; pool < firstPool+marksAtOnce; pool++ {
		i := pool*poolSize + busyNode
		deletions.last(i, i+1)
		p.must(p.removeVM(p.b.Context(), i))
	}
	for pool := firstPool; pool < firstPool+marksAtOnce; pool++ {
		p.awaitEnd(pool*poolSize + busyNode)
	}
	fmt.Printf("%d evacuations took %s.\n", marksAtOnce, time.Since(began).Round(100*time.Millisecond))
	return p.peakMemory(program.Process)
}

// removeVM plays machine-controller's part, but leaves the Node, so that the cluster keeps its size.
func (p *pooledSite) removeVM(ctx context.Context, i int) error {
	noFinalizers := mergePatch(`{"metadata":{"finalizers":null}}`)
	return errors.Join(
		p.patchVMI(ctx, i, noFinalizers),
		p.infra.Delete(ctx, &kubevirtv1.VirtualMachineInstance{ObjectMeta: realisticVMI(i).ObjectMeta}),
		p.user.Patch(ctx, realisticMachine(i, p.set), noFinalizers),
	)
}

func (p *pooledSite) awaitEnd(i int) {
	p.b.Helper()
	p.await("the Evacuation to end", func(ctx context.Context) bool {
		evacuation := &v1alpha1.Evacuation{}
		p.must(p.user.Get(ctx, client.ObjectKey{Name: vmName(i) + "-1"}, evacuation))
		return evacuation.Status.Outcome == v1alpha1.OutcomeDeleted
	})
}
