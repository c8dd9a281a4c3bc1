package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"text/tabwriter"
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
	fleetSize, hangingClusters = 200, 20
	// sharedNodes is the size of each cluster behind the proxy.
	sharedNodes = 10
	// settle is how long a program gets for its memory use to level off.
	settle = 20 * time.Second
)

// BenchmarkFleet measures what each UserCluster adds to the hub, and what
// clusters that hang cost the others. One cluster has an API server to itself,
// and gets the marks. The other 199 share one.
func BenchmarkFleet(b *testing.B) {
	s, shared := newSite(b), newUserSite(b)
	s.grow(3*singleMarks, 3*singleMarks, 0)
	shared.grow(0, sharedNodes, 0)
	proxy, ctx := s.newClusterProxy(shared.userServer), b.Context()
	table := &table{b: b, out: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}

	manager, err := harness.StartManager(ctx, harness.ManagerOptions{
		Credentials: harness.Credentials{User: harness.Kubeconfig(shared.userServer.Kubeconfig), Infra: harness.Kubeconfig(s.infraServer.Kubeconfig)},
		LogFile:     filepath.Join(b.TempDir(), "log"),
	})
	s.must(err)
	b.Cleanup(manager.Kill)
	kubeconfig, err := harness.SetupHub(ctx, b.TempDir(), harness.Kubeconfig(s.infraServer.Kubeconfig))
	s.must(err)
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
		// Each has one VMI, which is marked in those that will hang.
		vmi := realisticVMI(i)
		vmi.Namespace, vmi.Name, vmi.Labels = "cluster-"+proxiedName(i), "guest", nil
		return errors.Join(err, s.join(ctx, proxiedName(i), kubeconfig), s.infra.Create(ctx, vmi))
	})
	s.awaitFleet(fleetSize, 0)
	fmt.Printf("%d UserClusters were Ready after %s.\n", fleetSize, time.Since(joinedAt).Round(time.Second))
	time.Sleep(settle)

	deletions := s.watchDeletions()
	defer deletions.stop()
	noneHang := s.reaction(deletions, 0)
	proxy.hanging.Store(hangingClusters)
	s.each(0, hangingClusters, 8, func(ctx context.Context, i int) error {
		return s.patchVMINamed(ctx, "cluster-"+proxiedName(i), "guest", mergePatch(
			`{"metadata":{"labels":{"cluster.x-k8s.io/cluster-name":%q}},"status":{"evacuationNodeName":%q}}`, proxiedName(i), hostName(i)))
	})
	unnoticed := s.reaction(deletions, singleMarks)
	s.awaitFleet(fleetSize-hangingClusters, hangingClusters)
	noticed := s.reaction(deletions, 2*singleMarks)

	hubFull := s.peakMemory(hub.Process)
	fmt.Printf("The hub's peak memory is %.0f MiB with one cluster, and %.0f MiB with %d.\n", hubAlone, hubFull, fleetSize)
	table.begin("200 UserClusters", "a manager", "each adds")
	table.row("Peak memory (MiB)", managerMemory, (hubFull-hubAlone)/(fleetSize-1), 0.1)
	table.end()
	table.begin("Mark to deletion, median (ms)", "none hangs", "20 hang")
	table.row("Before the hub has noticed", noneHang, unnoticed, 1.5)
	table.row("After", noneHang, noticed, 1.5)
	table.end()
	b.ReportMetric((hubFull-hubAlone)/(fleetSize-1)/managerMemory, "memory-ratio")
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
