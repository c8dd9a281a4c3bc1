package v1alpha1_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/history"
)

const maintenances = "hostmaintenances"

func tryMaintenance(t *testing.T, name, spec string) ([]byte, error) {
	return send(t, dryRun(at(server.Post(), maintenances)),
		toJSON(t, "{apiVersion: evacuator.dev/v1alpha1, kind: HostMaintenance, metadata: {name: "+name+"}, spec: {"+spec+"}}"))
}

func TestAMaintenanceGetsTheDefaultsThatTheHubReliesOn(t *testing.T) {
	stored, err := tryMaintenance(t, "kernel", "hostSelector: {}")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(decode[v1alpha1.HostMaintenance](t, stored).Spec).To(And(
		HaveField("MaxUnavailable.String()", "1"), HaveField("Drain.SkipAfter.Minutes()", 30.0), HaveField("Work.Timeout.Hours()", 1.0),
	))
}

func TestABadMaintenanceIsRefusedWithTheFix(t *testing.T) {
	for spec, want := range map[string]string{
		"paused: true": "spec.hostSelector: Required value",
		"hostSelector: {matchExpressions: [{key: a, operator: In}]}": "must be In or NotIn with values",
		"hostSelector: {}, maxUnavailable: 0":                        "to begin no host, set paused",
		`hostSelector: {}, maxUnavailable: "2"`:                      "without quotes",
		"hostSelector: {}, drain: {deadline: 1d}":                    "such as 90s, 15m or 48h",
		"hostSelector: {}, work: {doneWhen: JobComplete}":            "spec.work.job: Invalid value: must be set when doneWhen is JobComplete",
	} {
		_, err := tryMaintenance(t, "kernel", spec)
		NewWithT(t).Expect(refusal(err)).To(ContainSubstring(want), spec)
	}
	_, err := tryMaintenance(t, strings.Repeat("k", 64), "hostSelector: {}")
	NewWithT(t).Expect(refusal(err)).To(ContainSubstring("at most 63 characters"))
}

func TestTheAPIServerStoresTheHistoryOfTheMostHosts(t *testing.T) {
	g, object := NewWithT(t), fullObject(t, "hostmaintenance")
	name := store(t, maintenances, object)
	body, err := json.Marshal(object)
	g.Expect(err).NotTo(HaveOccurred())
	m := decode[v1alpha1.HostMaintenance](t, body)
	draining := m.Status.Hosts[0]
	draining.Drain.VMs = slices.Repeat(draining.Drain.VMs, 100)
	done := v1alpha1.HostStatus{Name: "host", Phase: v1alpha1.HostDone, Moves: slices.Repeat(draining.Moves, 9)}
	m.Status.Hosts = slices.Repeat([]v1alpha1.HostStatus{done}, v1alpha1.MaxMaintenanceHosts)
	g.Expect(json.Marshal(m.Status.Hosts)).To(WithTransform(func(text []byte) int { return len(text) }, BeNumerically(">", history.MaxBytes)))
	copy(m.Status.Hosts, slices.Repeat([]v1alpha1.HostStatus{draining}, 20))

	body, err = json.Marshal(m)
	g.Expect(err).NotTo(HaveOccurred())
	_, err = send(t, at(server.Put(), maintenances, name, "status"), body)
	g.Expect(err).NotTo(HaveOccurred())
}

func TestTheSelectorIsFixedAtTheStart(t *testing.T) {
	g, object := NewWithT(t), fullObject(t, "hostmaintenance")
	name := store(t, maintenances, object)
	reselect := func() error {
		_, err := send(t, dryRun(at(server.Patch("application/merge-patch+json"), maintenances, name)), []byte(`{"spec": {"hostSelector": {"matchLabels": {"rack": "r2"}}}}`))
		return err
	}
	g.Expect(reselect()).To(Succeed())
	_, err := send(t, at(server.Patch("application/merge-patch+json"), maintenances, name, "status"), []byte(`{"status": {"startedAt": "2027-01-09T22:00:00Z"}}`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(refusal(reselect())).To(ContainSubstring("cannot change once the maintenance has started"))
}
