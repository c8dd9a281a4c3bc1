package vmicache_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/kubevirt/vmicache"
	"github.com/evacuator/evacuator/pkg/vmi"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

func TestTheCacheHasOnlyVMIsThatHaveBeenInvolved(t *testing.T) {
	server, err := controlplane.Start(t.Context(), controlplane.Options{CRDs: crds.KubeVirt()})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer server.Stop()
	admin, err := client.New(server.Config, client.Options{Scheme: simulator.Scheme()})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())

	for namespace, streaming := range map[string]bool{metav1.NamespaceDefault: true, metav1.NamespacePublic: false} {
		t.Run(fmt.Sprint("streaming list ", streaming), func(t *testing.T) {
			clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, streaming)
			g := NewWithT(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			named := func(name string) *kubevirtv1.VirtualMachineInstance {
				return &kubevirtv1.VirtualMachineInstance{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
			}
			mark := func(name, host string) {
				g.Expect(admin.Patch(ctx, named(name), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"evacuationNodeName":%q,"reason":"Touched"}}`, host)))).To(Succeed())
			}
			for _, name := range []string{"early", "late", "idle", "deleted"} {
				g.Expect(admin.Create(ctx, named(name))).To(Succeed())
			}
			mark("early", "host")
			mark("deleted", "host")

			options, err := vmicache.Options(server.Config, namespace, vmicache.Involved)
			g.Expect(err).NotTo(HaveOccurred())
			options.Scheme = vmi.NewScheme()
			options.Mapper, _ = vmi.NewMapper(nil, nil)
			cached, err := cache.New(server.Config, options)
			g.Expect(err).NotTo(HaveOccurred())
			go func() { _ = cached.Start(ctx) }()
			marks := func() (map[string]string, error) {
				var list vmi.List
				err, marks := cached.List(ctx, &list), map[string]string{}
				for i := range list.Items {
					marks[list.Items[i].Name] = list.Items[i].Mark
				}
				return marks, err
			}
			g.Eventually(marks, time.Minute).Should(Equal(map[string]string{"early": "host", "deleted": "host"}))

			mark("idle", "")
			mark("early", "")
			g.Expect(admin.Delete(ctx, named("deleted"))).To(Succeed())
			g.Expect(admin.Create(ctx, named("deleted"))).To(Succeed())
			mark("late", "host")
			g.Eventually(marks, time.Minute).Should(Equal(map[string]string{"early": "", "late": "host"}))
		})
	}
}
