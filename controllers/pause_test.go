package controllers_test

import (
	"net/http"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/pause/kkp"
)

func TestUnpausingResumesWithNoOtherEvent(t *testing.T) {
	for _, kind := range []string{"Namespace", "MachineDeployment", "Machine", "Node"} {
		t.Run(kind, func(t *testing.T) {
			tn := newTenant(t)
			deployment, set := tn.addDeployment()
			w := tn.add(tn.draftWorker("a").ownedBy(set))
			paused := map[string]client.Object{"Namespace": tn.namespace(), "MachineDeployment": deployment, "Machine": w.machine, "Node": w.node}[kind]
			tn.annotate(user, paused, v1alpha1.PausedAnnotation, "quarter close")
			tn.start(controllers.WithoutRechecks)
			tn.mark(w)
			tn.Expect(tn.holds(w, v1alpha1.ReasonPaused)).To(Equal(
				kind + " " + paused.GetName() + ` is paused: "quarter close"; remove its evacuator.dev/paused annotation to resume`))
			tn.statusAnnotation(w, HaveField("Reason", v1alpha1.ReasonPaused))

			tn.unannotate(user, paused, v1alpha1.PausedAnnotation)
			tn.machineGoes(w)
		})
	}
}

func TestThePauseIsReadLiveAfterTheLastWrite(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.on(http.MethodPost, "/evacuations", sync.OnceValue(func() *http.Response {
		tn.pause()
		return nil
	}))
	tn.start()
	tn.mark(w)
	tn.holds(w, v1alpha1.ReasonPaused)
}

func TestAPauseThatCannotBeReadHolds(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.start()
	tn.interceptor.Store(new(func(request *http.Request) *http.Response {
		if request.URL.Path == "/api/v1/namespaces/"+tn.name {
			return refusal(http.StatusForbidden, "no")()
		}
		return nil
	}))
	tn.mark(w)
	tn.holds(w, v1alpha1.ReasonPauseUnknown)
}

func TestTheKKPClustersPauseIsObeyed(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	source, err := kkp.New(tn.intercepted(infraCluster.Config), tn.name)
	tn.Expect(err).NotTo(HaveOccurred())
	tn.start(controllers.WithoutRechecks, func(o *controllers.Options) { o.PauseSources = []pause.Source{source} })
	says := func(reason v1alpha1.Reason, text string) {
		t.Helper()
		tn.record(w, 1, And(blockedBy(reason), HaveField("Blocker.Message", ContainSubstring(text))))
		tn.machineStays(w)
	}
	tn.mark(w)
	says(v1alpha1.ReasonPauseUnknown, "the seed has no such Cluster")

	cluster := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "kubermatic.k8c.io/v1", "kind": "Cluster", "metadata": map[string]any{"name": tn.name}}}
	tn.create(infra, cluster)
	says(v1alpha1.ReasonPaused, "has no namespace yet")

	tn.patch(infra, cluster, `{"spec":{"pause":true,"pauseReason":"upgrade"}}`)
	cluster.Object["status"] = map[string]any{"namespaceName": "cluster-" + tn.name}
	tn.Expect(infra.Status().Update(t.Context(), cluster)).To(Succeed())
	says(v1alpha1.ReasonPaused, `is paused: "upgrade"`)

	tn.on(http.MethodGet, "/clusters/", refusal(http.StatusForbidden, "access denied"))
	tn.patch(infra, cluster, `{"spec":{"pause":false}}`)
	says(v1alpha1.ReasonPauseUnknown, "access denied")

	tn.stopIntercepting()
	tn.annotate(infra, cluster, "touched", "true")
	tn.machineGoes(w)
}
