package controllers_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

func TestOnlyAFinishedRecordIsArchived(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.pause()
	tn.start()
	tn.mark(w)
	record := tn.record(w, 1, blockedBy(v1alpha1.ReasonPaused))
	labels := func() map[string]string { return current(tn, user, record).Labels }

	// A backup that is restored without the status looks like this.
	tn.patch(user, record, `{"metadata":{"labels":{%q:"true"}}}`, v1alpha1.ArchivedLabel)
	tn.Eventually(labels).ShouldNot(HaveKey(v1alpha1.ArchivedLabel))

	tn.unmark(w)
	tn.ends(w, v1alpha1.OutcomeCancelled)
	tn.skip(2 * time.Minute)
	tn.annotate(user, record, "wake", "up")
	tn.Eventually(labels).Should(HaveKey(v1alpha1.ArchivedLabel))
}
