package decide_test

import (
	"flag"
	"strings"
	"testing"
)

var wholeModel = flag.Bool("whole-model", false, "Check the model within all its bounds, which takes most of an hour and about 11 GiB.")

var (
	three           = poolShape{size: 3, machines: true}
	threeMigratable = poolShape{size: 3, machines: true, migratable: true}

	deleting    = scenario{shape: three, policy: "strategies: [Delete]", floor: 2}
	replacing   = scenario{shape: three, policy: "strategies: [Replace]", floor: 3}
	restarting  = scenario{shape: threeControlling, policy: "{strategies: [Restart], maxUnavailable: 2}", floor: 2}
	forcing     = scenario{shape: threeControlling, policy: "{strategies: [Restart], deadline: 30m, onDeadline: Force}", floor: 2}
	migrating   = scenario{shape: threeMigratable, policy: "strategies: [Migrate, Delete]", floor: 2}
	keepingData = scenario{shape: three, policy: "strategies: [Delete, Restart]", floor: 2, prepare: func(w *world) {
		w.vms["vm01"].storage = localVolumeOn("node-vm01")
	}}
	pacing = scenario{shape: three, policy: "{strategies: [Delete], maxUnavailable: 2}", floor: 1, prepare: func(w *world) {
		w.deploy(&app{name: "web"}, w.all()[:marks]...)
	}}

	everything = bounds{rivals: true, splitReads: true, pause: true, cancel: true}
)

// modelChecks gives each scenario the bounds that it can afford. The quick ones always run.
var modelChecks = []struct {
	name string
	scenario
	bounds
	quick bool
}{
	{"Delete-small", deleting, bounds{pause: true}, true},
	{"ControlPlane-small", restarting, bounds{splitReads: true, cancel: true}, true},
	{"NoPolicy", scenario{shape: three, floor: 1}, everything, false},
	{"Delete", deleting, everything, false},
	{"ControlPlane", restarting, everything, false},
	{"Deadline", forcing, bounds{pause: true, hour: true}, false},
	{"LocalVolume", keepingData, bounds{rivals: true, pause: true, cancel: true}, false},
	{"Replace-rivals", replacing, bounds{rivals: true}, true},
	{"Replace-cancel", replacing, bounds{cancel: true}, false},
	{"Migrate", migrating, bounds{rivals: true}, false},
	{"Replicas", pacing, bounds{splitReads: true}, false},
	{"Replicas-rivals", pacing, bounds{rivals: true}, false},
}

func TestModel(t *testing.T) {
	for _, check := range modelChecks {
		if !check.quick && !*wholeModel {
			continue
		}
		t.Run(check.name, func(t *testing.T) {
			if report := checkModel(t, check.scenario, check.bounds); report.Fault != "" {
				t.Error(report)
			} else {
				t.Log(report)
			}
		})
	}
}

// This is the limit that docs/guarantees.md states. If it is ever lifted, the bound lateSteps can go.
func TestModelShowsThatBudgetsNeedALeader(t *testing.T) {
	report := checkModel(t, restarting, bounds{rivals: true, lateSteps: true})
	if !strings.HasPrefix(report.Fault, "3: 1 nodes serve") {
		t.Errorf("got %s", report)
	}
}
