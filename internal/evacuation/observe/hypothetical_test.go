package observe_test

import (
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestHypotheticalRequestsACopy(t *testing.T) {
	g := NewWithT(t)
	original := &vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid", Annotations: map[string]string{}}, Host: "host-7"}
	infra := &observe.Hypothetical{}
	g.Expect(infra.Request(original, &v1alpha1.Request{VMIUID: "uid", Host: "host-7", At: metav1.Now()})).To(Succeed())
	observer := &observe.Observer{InfraNamespace: "shop", Cached: observe.Readers{Infra: infra}}

	g.Expect(observer.CachedVMI(t.Context(), "web")).To(Satisfy(predicate.Asks))
	g.Expect(observer.CachedVMI(t.Context(), "other")).To(BeNil())
	g.Expect(original).NotTo(Satisfy(predicate.Asks))
	var asking vmi.List
	g.Expect(infra.List(t.Context(), &asking)).To(Succeed())
	g.Expect(asking.Items).To(HaveLen(1))
	g.Expect(infra.Get(t.Context(), struct{ Namespace, Name string }{"shop", "web"}, &vmi.VM{})).To(And(HaveOccurred(), Not(Satisfy(apierrors.IsNotFound))))
}
