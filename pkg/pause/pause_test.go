package pause_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/pause"
)

func TestAnnotationPausesWhateverItsValue(t *testing.T) {
	const resume = "; remove its evacuator.dev/paused annotation to resume"
	for value, message := range map[string]string{
		"":                  `Node node-a is paused` + resume,
		"release freeze":    `Node node-a is paused: "release freeze"` + resume,
		"false":             `Node node-a is paused: "false"` + resume,
		"100%s\n\x1b[2Jnow": `Node node-a is paused: "100%s\n\x1b[2Jnow"` + resume,
	} {
		node := &metav1.ObjectMeta{Name: "node-a", Annotations: map[string]string{v1alpha1.PausedAnnotation: value}}
		NewWithT(t).Expect(pause.Annotated("Node", node)).To(Equal(pause.State{Reason: v1alpha1.ReasonPaused, Message: message}))
	}
	NewWithT(t).Expect(pause.Annotated("Node", &metav1.ObjectMeta{}).Holds()).To(BeFalse())
}

func TestAPauseWithAnEnd(t *testing.T) {
	g, end := NewWithT(t), time.Date(2027, 1, 9, 22, 0, 0, 0, time.UTC)
	at := func(now time.Time, until string) pause.State {
		return pause.AnnotatedAt("Node", &metav1.ObjectMeta{Name: "a", Annotations: map[string]string{v1alpha1.PausedAnnotation: "sale", v1alpha1.PausedUntilAnnotation: until}}, now)
	}
	early := at(end.Add(-time.Second), "2027-01-09T23:00:00+01:00")
	g.Expect(early).To(Equal(pause.State{Reason: v1alpha1.ReasonPaused, Until: end,
		Message: `Node a is paused until 2027-01-09T22:00:00Z: "sale"; remove its evacuator.dev/paused annotation to resume sooner`}))
	g.Expect(at(end, "2027-01-09T22:00:00Z")).To(BeZero())
	for _, malformed := range []string{"", "tomorrow", "2020-01-01"} {
		g.Expect(at(end, malformed)).To(And(HaveField("Reason", v1alpha1.ReasonPaused), HaveField("Until", BeZero()), HaveField("Message", ContainSubstring("has no end"))))
	}
	alone := &metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.PausedUntilAnnotation: "2999-01-01T00:00:00Z"}}
	g.Expect(pause.AnnotatedAt("Node", alone, end)).To(BeZero())

	late, endless := at(end, "2027-01-10T22:00:00Z"), pause.Paused("Frozen")
	g.Expect(pause.First(early, late, early)).To(Equal(late))
	g.Expect(pause.First(late, endless)).To(Equal(endless))
}

func TestFirstHoldWins(t *testing.T) {
	g, unknown := NewWithT(t), pause.Unknown("the seed", errors.New("no route"))
	g.Expect(pause.First(pause.State{}, unknown, pause.Paused("Later"))).To(Equal(unknown))
	g.Expect(pause.First(pause.State{}, pause.State{}).Holds()).To(BeFalse())
}

// A message that changed with each try would rewrite the record, and so wake the reconciler, without end.
func TestAnUnknownStateDoesNotChangeWithTheConnection(t *testing.T) {
	failure := func(port int) pause.State {
		return pause.Unknown("the seed", fmt.Errorf("read tcp 10.0.0.1:%d->10.0.0.2:443: connection reset by peer", port))
	}
	NewWithT(t).Expect(failure(40001)).To(Equal(failure(40002)))
}
