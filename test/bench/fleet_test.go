package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
)

const (
	hangingClusters = 20
	// fleetMemory is the most that a hub may take for 1,000 clusters, in MiB.
	fleetMemory = 1024
	// sharedNodes is the size of each cluster behind the proxy.
	sharedNodes = 10
	// settle is how long a program gets for its memory use to level off.
	settle = 20 * time.Second
)

var fleetSizeFlag = flag.Int("clusters", 1000, "the number of UserClusters in BenchmarkFleet")

// BenchmarkFleet measures what each UserCluster adds to the hub, and what
// clusters that hang cost the others. One cluster has an API server to itself,
// and gets the marks. The others share one.
func BenchmarkFleet(b *testing.B) {
	s, shared, fleetSize := newSite(b), newUserSite(b), *fleetSizeFlag
	s.grow(3*singleMarks, 3*singleMarks, 0)
	shared.grow(0, sharedNodes, 0)
	s.must(shared.user.Create(b.Context(), &v1alpha1.EvacuationPolicy{ObjectMeta: metav1.ObjectMeta{Name: "default"}}))
	proxy, ctx := s.newClusterProxy(shared.userServer), b.Context()
	table := newTable(b)

	manager, err := harness.StartManager(ctx, harness.ManagerOptions{
		Credentials: harness.Credentials{User: harness.Kubeconfig(shared.userServer.Kubeconfig), Infra: harness.Kubeconfig(s.infraServer.Kubeconfig)},
		LogFile:     filepath.Join(b.TempDir(), "log"),
	})
	s.must(err)
	b.Cleanup(manager.Kill)
	kubeconfig, err := harness.SetupHub(ctx, b.TempDir(), harness.Kubeconfig(s.infraServer.Kubeconfig))
	s.must(err)
	limitMemory(b, fleetMemory)
	hub, err := harness.StartHub(ctx, harness.HubOptions{Kubeconfig: kubeconfig, LogFile: filepath.Join(b.TempDir(), "log")})
	s.must(err)
	b.Cleanup(hub.Kill)

	own, err := os.ReadFile(s.userServer.Kubeconfig)
	s.must(errors.Join(err, s.join(ctx, clusterName, own)))
	s.awaitFleet(1, 0)
	time.Sleep(settle)
	managerMemory, hubAlone := s.peakMemory(manager.Process), s.peakMemory(hub.Process)
	manager.Kill()

	joinedAt := time.Now()
	s.each(0, fleetSize-1, 8, func(ctx context.Context, i int) error {
		kubeconfig, err := proxy.kubeconfig(i)
		err = errors.Join(err, s.join(ctx, proxiedName(i), kubeconfig))
		for node := range sharedNodes {
			vmi := realisticVMI(node)
			vmi.Namespace, vmi.Labels = "cluster-"+proxiedName(i), nil
			err = errors.Join(err, s.infra.Create(ctx, vmi))
		}
		return err
	})
	s.awaitFleet(fleetSize, 0)
	fmt.Printf("%d UserClusters were Ready after %s.\n", fleetSize, time.Since(joinedAt).Round(time.Second))
	time.Sleep(settle)
	fmt.Printf("The hub's peak memory is %.0f MiB with one cluster, and %.0f MiB with all.\n", hubAlone, s.peakMemory(hub.Process))

	deletions := s.watchDeletions()
	defer deletions.stop()
	noneHang := s.reaction(deletions, 0)
	proxy.hanging.Store(hangingClusters)
	s.each(0, hangingClusters, 8, func(ctx context.Context, i int) error {
		return s.patchVMINamed(ctx, "cluster-"+proxiedName(i), vmName(0), mergePatch(
			`{"metadata":{"labels":{"cluster.x-k8s.io/cluster-name":%q}},"status":{"evacuationNodeName":%q}}`, proxiedName(i), hostName(0)))
	})
	unnoticed := s.reaction(deletions, singleMarks)
	s.awaitFleet(fleetSize-hangingClusters, hangingClusters)
	noticed := s.reaction(deletions, 2*singleMarks)

	hubFull := s.peakMemory(hub.Process)
	eachAdds := (hubFull - hubAlone) / float64(fleetSize-1)
	table.begin(fmt.Sprint(fleetSize, " UserClusters, peak memory (MiB)"), "against", "the hub")
	table.row("In all, against the target", fleetMemory, hubFull, 1)
	table.row("Each cluster, against a manager", managerMemory, eachAdds, 0.1)
	table.end()
	table.begin("Mark to deletion, median (ms)", "none hangs", "20 hang")
	table.row("Before the hub has noticed", noneHang, unnoticed, 1.5)
	table.row("After", noneHang, noticed, 1.5)
	table.end()
	b.ReportMetric(eachAdds/managerMemory, "memory-ratio")
	b.ReportMetric(max(unnoticed, noticed)/noneHang, "reaction-ratio")
	b.ReportMetric(0, "ns/op")
}

func proxiedName(i int) string { return fmt.Sprintf("proxied-%03d", i) }

func (s *site) join(ctx context.Context, name string, kubeconfig []byte) error {
	object := metav1.ObjectMeta{Namespace: "cluster-" + name, Name: name}
	return errors.Join(
		client.IgnoreAlreadyExists(s.infra.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.Namespace}})),
		s.infra.Create(ctx, &corev1.Secret{ObjectMeta: object, Data: map[string][]byte{"kubeconfig": kubeconfig}}),
		s.infra.Create(ctx, &v1alpha1.UserCluster{ObjectMeta: object, Spec: v1alpha1.UserClusterSpec{KubeconfigSecretRef: &v1alpha1.SecretKeyReference{Name: v1alpha1.ObjectName(name)}}}),
	)
}

func (s *site) awaitFleet(ready, unreachable int) {
	s.b.Helper()
	var reasons map[v1alpha1.UserClusterReason]int
	err := wait.PollUntilContextTimeout(s.b.Context(), 2*time.Second, 10*time.Minute, true, func(ctx context.Context) (bool, error) {
		var clusters v1alpha1.UserClusterList
		err := s.infra.List(ctx, &clusters)
		reasons = map[v1alpha1.UserClusterReason]int{}
		for i := range clusters.Items {
			if condition := meta.FindStatusCondition(clusters.Items[i].Status.Conditions, v1alpha1.ConditionReady); condition != nil {
				reasons[v1alpha1.UserClusterReason(condition.Reason)]++
			}
		}
		return reasons[v1alpha1.UserClusterSucceeded] == ready && reasons[v1alpha1.UserClusterUnreachable] == unreachable, err
	})
	if err != nil {
		s.b.Fatalf("waiting for %d ready and %d unreachable UserClusters, with %v: %v", ready, unreachable, reasons, err)
	}
}
