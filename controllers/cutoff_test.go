package controllers_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
)

// migrates takes a new worker through its migration, and returns its kubelet's Lease.
func (tn *tenant) migrates(name string) (*worker, *coordinationv1.Lease) {
	tn.t.Helper()
	w := tn.add(tn.draftWorker(name).migratable())
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: w.node.Name}}
	lease.Spec.RenewTime = new(metav1.NowMicro())
	tn.create(user, lease)
	tn.mark(w)
	tn.waits(w, v1alpha1.ReasonMigrationInProgress)
	tn.patch(infra, w.vmi, `{"status":{"nodeName":"host-8","evacuationNodeName":null}}`)
	tn.waits(w, v1alpha1.ReasonHeartbeatAwaited)
	return w, lease
}

func TestACutOffOutlastsItsRetentionAndHoldsMigrationsUntilItIsAcknowledged(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Migrate]")
	tn.start(func(o *controllers.Options) { o.Retention = time.Hour })
	healthy, lease := tn.migrates("healthy")
	lease.Spec.RenewTime = new(metav1.NewMicroTime(lease.Spec.RenewTime.Add(10 * time.Second)))
	tn.Expect(user.Update(t.Context(), lease)).To(Succeed())
	migrated := tn.ends(healthy, v1alpha1.OutcomeMigrated)

	silent, _ := tn.migrates("silent")
	unknown := `{"status":{"conditions":[{"type":"Ready","status":"Unknown","lastTransitionTime":"` + time.Now().Format(time.RFC3339) + `"}]}}`
	tn.Expect(user.Status().Patch(t.Context(), silent.node, client.RawPatch(types.StrategicMergePatchType, []byte(unknown)))).To(Succeed())
	cutOff := tn.ends(silent, v1alpha1.OutcomeCutOff)

	gone := func(e *v1alpha1.Evacuation) func() bool {
		return func() bool {
			return apierrors.IsNotFound(user.Get(t.Context(), client.ObjectKeyFromObject(e), &v1alpha1.Evacuation{}))
		}
	}
	tn.skip(2 * time.Hour)
	tn.annotate(user, cutOff, "woken", "")
	tn.annotate(user, migrated, "woken", "")
	tn.Eventually(gone(migrated)).Should(BeTrue())
	next := tn.add(tn.draftWorker("next").migratable())
	tn.mark(next)
	tn.Expect(tn.waits(next, v1alpha1.ReasonMigrationUnsafe)).To(ContainSubstring("kubectl annotate evacuation " + cutOff.Name))

	tn.annotate(user, cutOff, v1alpha1.AcknowledgedAnnotation, "true")
	tn.waits(next, v1alpha1.ReasonMigrationInProgress)
	tn.Eventually(gone(cutOff)).Should(BeTrue())
}
