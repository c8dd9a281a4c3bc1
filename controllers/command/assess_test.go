package command

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/pkg/vmi"
)

var now = time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)

// Each attempt was about VMI "old" on host h1.
var (
	noReply     = &v1alpha1.CommandAttempt{SentAt: v1alpha1.NewInstant(now), VMIUID: "old", Host: "h1"}
	wasAccepted = &v1alpha1.CommandAttempt{SentAt: v1alpha1.NewInstant(now), VMIUID: "old", Host: "h1", Reply: v1alpha1.ReplyAccepted}
	wasDeclined = &v1alpha1.CommandAttempt{SentAt: v1alpha1.NewInstant(now), VMIUID: "old", Host: "h1", Reply: v1alpha1.ReplyDeclined}
)

func newCommand(action v1alpha1.Action, attempt *v1alpha1.CommandAttempt) *v1alpha1.Command {
	return &v1alpha1.Command{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", UID: "c"},
		Spec:       v1alpha1.CommandSpec{Action: action, Target: v1alpha1.CommandTarget{Kind: v1alpha1.TargetVirtualMachine, Name: "w1"}},
		Status:     v1alpha1.CommandStatus{Phase: v1alpha1.CommandPhasePending, Attempt: attempt},
	}
}

func vmWith(strategy kubevirtv1.VirtualMachineRunStrategy, queue ...kubevirtv1.StateChangeRequestAction) *vmi.VM {
	vm := &vmi.VM{Spec: vmi.VMSpec{RunStrategy: strategy}}
	for _, action := range queue {
		vm.Status.Queue = append(vm.Status.Queue, vmi.StateChange{Action: action})
	}
	return vm
}

func vmiWith(edits ...func(*vmi.VMI)) *vmi.VMI {
	v := &vmi.VMI{ObjectMeta: metav1.ObjectMeta{UID: "old"}, Phase: kubevirtv1.Running, Host: "h1", EvictionStrategy: "External"}
	for _, edit := range edits {
		edit(v)
	}
	return v
}

func fresh(v *vmi.VMI)      { v.UID = "new" }
func elsewhere(v *vmi.VMI)  { v.Host = "h2" }
func scheduling(v *vmi.VMI) { v.Phase, v.Host = kubevirtv1.Scheduling, "" }
func crashed(v *vmi.VMI)    { v.Phase = kubevirtv1.Failed }
func deleting(v *vmi.VMI)   { v.DeletionTimestamp = &metav1.Time{Time: now} }
func marked(v *vmi.VMI)     { v.Mark = v.Host }

func annotated(key, value string) func(*vmi.VMI) {
	return func(v *vmi.VMI) { metav1.SetMetaDataAnnotation(&v.ObjectMeta, key, value) }
}

func (d decision) String() string {
	if d.send {
		return "send"
	}
	return fmt.Sprintf("%s/%s: %s", d.phase, d.reason, d.message)
}

type assessment struct {
	attempt *v1alpha1.CommandAttempt
	target  targetState
	want    string
}

func check(t *testing.T, action v1alpha1.Action, cases map[string]assessment) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(actions[action].assess(newCommand(action, c.attempt), &c.target).String()).To(Equal(c.want))
		})
	}
}

func TestStart(t *testing.T) {
	unschedulable := vmWith("Always")
	unschedulable.Status.PrintableStatus = kubevirtv1.VirtualMachineStatusUnschedulable
	check(t, v1alpha1.ActionStart, map[string]assessment{
		"no VM":                {nil, targetState{vmi: vmiWith()}, "Failed/TargetNotFound: There is no VM w1 in namespace ns"},
		"halted":               {nil, targetState{vm: vmWith("Halted")}, "send"},
		"crashed, manual":      {nil, targetState{vm: vmWith("Manual"), vmi: vmiWith(crashed)}, "send"},
		"running already":      {nil, targetState{vm: vmWith("Always"), vmi: vmiWith()}, "Succeeded/AlreadyDone: VM w1 runs on host h1"},
		"running, but to stop": {nil, targetState{vm: vmWith("Halted"), vmi: vmiWith()}, "Pending/TargetBusy: Waiting for VM w1 to finish stopping"},
		"running, to restart":  {nil, targetState{vm: vmWith("Manual", "Stop", "Start"), vmi: vmiWith()}, "Running/InProgress: VM w1 is starting"},
		"reply lost":           {noReply, targetState{vm: vmWith("Manual", "Start")}, "Running/InProgress: VM w1 is starting"},
		"no room":              {wasAccepted, targetState{vm: unschedulable, vmi: vmiWith(scheduling)}, `Running/InProgress: VM w1 is starting; KubeVirt reports "ErrorUnschedulable"`},
		"did not boot":         {wasAccepted, targetState{vm: vmWith("Manual"), vmi: vmiWith(fresh, crashed)}, "Failed/ActionFailed: VM w1 stopped again before it was seen to run"},
		"started":              {wasAccepted, targetState{vm: vmWith("Always"), vmi: vmiWith(fresh)}, "Succeeded/Done: VM w1 runs on host h1"},
	})
}

func TestStop(t *testing.T) {
	check(t, v1alpha1.ActionStop, map[string]assessment{
		"running":             {nil, targetState{vm: vmWith("Always"), vmi: vmiWith()}, "send"},
		"between two VMIs":    {nil, targetState{vm: vmWith("Always")}, "send"},
		"Once, VMI deleted":   {nil, targetState{vm: vmWith("Once"), vmi: vmiWith(deleting)}, "send"},
		"about to be rerun":   {nil, targetState{vm: vmWith("RerunOnFailure"), vmi: vmiWith(crashed)}, "Pending/TargetBusy: VM w1 is about to start, and KubeVirt cannot stop it until it has started"},
		"stopped already":     {nil, targetState{vm: vmWith("Halted")}, "Succeeded/AlreadyDone: VM w1 is stopped"},
		"accepted, not begun": {wasAccepted, targetState{vm: vmWith("Halted"), vmi: vmiWith()}, "Running/InProgress: VM w1 is shutting down"},
		"ended, not gone":     {wasAccepted, targetState{vm: vmWith("Manual", "Stop"), vmi: vmiWith(crashed, deleting)}, "Running/InProgress: VM w1 is shutting down"},
		"undone":              {wasAccepted, targetState{vm: vmWith("Always"), vmi: vmiWith()}, "Failed/Interrupted: Someone has started VM w1 again before it was seen to stop"},
		"stopped":             {wasAccepted, targetState{vm: vmWith("Halted")}, "Succeeded/Done: VM w1 is stopped"},
	})
}

func TestRestart(t *testing.T) {
	const restarting = "Running/InProgress: VM w1 is restarting"
	check(t, v1alpha1.ActionRestart, map[string]assessment{
		"running":                 {nil, targetState{vm: vmWith("Always"), vmi: vmiWith()}, "send"},
		"stopped":                 {nil, targetState{vm: vmWith("Halted")}, "Failed/NotApplicable: VM w1 is not running; use Start"},
		"another's restart":       {nil, targetState{vm: vmWith("Always", "Stop", "Start"), vmi: vmiWith()}, "Pending/TargetBusy: Waiting for VM w1 to finish stopping or starting"},
		"reply lost, no trace":    {noReply, targetState{vm: vmWith("Always"), vmi: vmiWith()}, "send"},
		"reply lost, queued":      {noReply, targetState{vm: vmWith("Manual", "Stop", "Start"), vmi: vmiWith()}, restarting},
		"reply lost, no VMI":      {noReply, targetState{vm: vmWith("Manual", "Start")}, restarting},
		"reply lost, booting":     {noReply, targetState{vm: vmWith("Manual"), vmi: vmiWith(fresh, scheduling)}, restarting},
		"reply lost, boot failed": {noReply, targetState{vm: vmWith("Manual"), vmi: vmiWith(fresh, crashed)}, "Failed/ActionFailed: VM w1 is stopping or has stopped, and KubeVirt is not going to start it again"},
		"reply lost, all done":    {noReply, targetState{vm: vmWith("Always"), vmi: vmiWith(fresh, elsewhere)}, "Succeeded/Done: VM w1 has restarted, and runs on host h2"},
		"accepted, old VMI runs":  {wasAccepted, targetState{vm: vmWith("Always"), vmi: vmiWith()}, restarting},
	})
}

func TestMigrate(t *testing.T) {
	migration := func(phase kubevirtv1.VirtualMachineInstanceMigrationPhase) *kubevirtv1.VirtualMachineInstanceMigration {
		m := &kubevirtv1.VirtualMachineInstanceMigration{ObjectMeta: metav1.ObjectMeta{Name: "m"}}
		m.Status.Phase, m.Status.MigrationState = phase, &kubevirtv1.VirtualMachineInstanceMigrationState{FailureReason: "no\nroom"}
		return m
	}
	const moved = "Succeeded/Done: VM w1 has moved from host h1 to h2"
	check(t, v1alpha1.ActionMigrate, map[string]assessment{
		"a bare VMI":           {nil, targetState{vmi: vmiWith()}, "send"},
		"nothing":              {nil, targetState{}, "Failed/TargetNotFound: There is no VM w1 in namespace ns"},
		"stopped":              {nil, targetState{vm: vmWith("Halted")}, "Failed/NotApplicable: VM w1 is not running, so there is nothing to move"},
		"starting":             {nil, targetState{vmi: vmiWith(scheduling)}, "Pending/TargetBusy: Waiting for VM w1 to finish starting"},
		"reply lost, no trace": {noReply, targetState{vmi: vmiWith()}, "send"},
		"reply lost, created":  {noReply, targetState{vmi: vmiWith(), migration: migration("")}, "Running/InProgress: Migration m is Pending"},
		"reply lost, pruned":   {noReply, targetState{vmi: vmiWith(elsewhere)}, moved},
		"moved by another":     {wasDeclined, targetState{vmi: vmiWith(elsewhere)}, moved},
		"failed":               {wasAccepted, targetState{vmi: vmiWith(), migration: migration("Failed")}, `Failed/ActionFailed: Migration m of VM w1 has failed: "no\nroom"`},
		"aborted":              {wasAccepted, targetState{vmi: vmiWith()}, "Failed/Interrupted: Migration command-c was deleted before VM w1 had moved"},
		"restarted elsewhere":  {wasAccepted, targetState{vmi: vmiWith(fresh, elsewhere)}, "Failed/Interrupted: Migration command-c was deleted before VM w1 had moved"},
		"moved":                {wasAccepted, targetState{vmi: vmiWith(elsewhere), migration: migration("Succeeded")}, moved},
	})
}

func TestEvacuate(t *testing.T) {
	requested := annotated(v1alpha1.RequestAnnotation, `{"vmiUID":"old","host":"h1","at":"2027-01-09T04:00:00Z"}`)
	requestedByAdmin := annotated(v1alpha1.RequestAnnotation, `{"vmiUID":"old","host":"h1","at":"2027-01-09T04:00:00Z","owner":"admin"}`)
	reported := func(phase string) func(*vmi.VMI) {
		return annotated(v1alpha1.StatusAnnotation, `{"version":1,"heartbeat":"2027-01-09T04:00:00Z","vmiUID":"old","reason":"BudgetExhausted","phase":"`+phase+`"}`)
	}
	ofClusterAPI := func(v *vmi.VMI) { v.ClusterAPI, v.ClusterName = true, "acme" }
	const noStatus, left = "Running/InProgress: The evacuation of VM w1 is requested, and no manager has reported its status yet", "Succeeded/Done: The VMI of VM w1 has left host h1"
	check(t, v1alpha1.ActionEvacuate, map[string]assessment{
		"running": {nil, targetState{vmi: vmiWith()}, "send"},
		"not External": {
			nil, targetState{vmi: vmiWith(func(v *vmi.VMI) { v.EvictionStrategy = "LiveMigrate" })},
			`Failed/NotApplicable: The eviction strategy of VM w1 is "LiveMigrate", and Evacuator moves only External VMs; use Migrate`,
		},
		"of an unserved cluster": {
			nil, targetState{vmi: vmiWith(ofClusterAPI)},
			"Failed/NotApplicable: VM w1 is Cluster API's, and Evacuator does not serve its cluster; use Migrate, or drain its host so that the provider restarts it",
		},
		"of a cluster that may be served": {
			nil, targetState{vmi: vmiWith(ofClusterAPI), movers: host.Movers{ServedUnknown: true}},
			"Failed/NotApplicable: VM w1 is Cluster API's, and the hub may not list the Leases that say whether Evacuator serves its cluster; apply this release's config/rbac/hub/commands.yaml",
		},
		"of a silent served cluster": {wasAccepted, targetState{vmi: vmiWith(ofClusterAPI, requested)}, noStatus + ". Lease evacuator-acme said that one serves its cluster"},
		"marked for its provider":    {wasAccepted, targetState{vmi: vmiWith(ofClusterAPI, requested, marked)}, "Running/InProgress: VM w1 is marked, so Cluster API's provider drains and restarts it"},
		"reply lost":                 {noReply, targetState{vmi: vmiWith(requested)}, noStatus},
		"only another's request":     {noReply, targetState{vmi: vmiWith(requestedByAdmin)}, "send"},
		"replaced by another's":      {wasAccepted, targetState{vmi: vmiWith(requestedByAdmin)}, noStatus},
		"an earlier status":          {wasAccepted, targetState{vmi: vmiWith(requested, reported("Cancelled"))}, noStatus},
		"blocked":                    {wasAccepted, targetState{vmi: vmiWith(requested, reported("Waiting"))}, `Running/InProgress: The evacuation of VM w1 is in phase "Waiting", for the reason "BudgetExhausted"`},
		"withdrawn":                  {wasAccepted, targetState{vmi: vmiWith()}, "Failed/Interrupted: Someone has withdrawn the request to evacuate VM w1"},
		"withdrawn, but marked":      {wasAccepted, targetState{vmi: vmiWith(marked)}, noStatus},
		"still on the host":          {wasAccepted, targetState{vmi: vmiWith(requested, deleting)}, "Running/InProgress: VM w1 is shutting down"},
		"deleted":                    {wasAccepted, targetState{}, left},
		"migrated":                   {wasAccepted, targetState{vmi: vmiWith(requested, elsewhere)}, left},
	})
}

func TestReconcile(t *testing.T) {
	const ready = `conditions: [{type: Ready, status: "True", message: ok}]`
	const done, waiting = `Succeeded/Done: Flux has reconciled HelmRelease w1: "ok"`, "Running/InProgress: Waiting for Flux to reconcile HelmRelease w1"
	for name, c := range map[string]struct {
		force                   bool
		requestedAt, rest, want string
	}{
		"Ready from before": {false, "command-c", `status: {lastHandledReconcileAt: earlier, ` + ready + `}`, waiting},
		"handled":           {false, "command-c", `status: {lastHandledReconcileAt: command-c, ` + ready + `}`, done},
		"suspended":         {false, "command-c", `{spec: {suspend: true}, status: {lastHandledReconcileAt: command-c, ` + ready + `}}`, "Failed/NotApplicable: HelmRelease w1 is suspended; resume it first"},
		"failed": {
			false, "command-c", `status: {lastHandledReconcileAt: command-c, conditions: [{type: Ready, status: "False", message: bad chart}]}`,
			`Failed/ActionFailed: Flux could not reconcile HelmRelease w1: "bad chart"`,
		},
		"waits for another": {
			false, "command-c", `status: {lastHandledReconcileAt: command-c, conditions: [{type: Ready, status: "False", reason: DependencyNotReady, message: db}]}`,
			`Running/InProgress: Flux is reconciling HelmRelease w1: "db"`,
		},
		"a later request waits":      {false, "later", `status: {lastHandledReconcileAt: earlier, ` + ready + `}`, waiting},
		"a later request is handled": {false, "later", `status: {lastHandledReconcileAt: later, ` + ready + `}`, done},
		"forced":                     {true, "command-c", `status: {lastHandledReconcileAt: command-c, history: [{version: 4}, {version: 3}], ` + ready + `}`, done},
		"only said to be forced": {
			true, "command-c", `status: {lastHandledReconcileAt: command-c, lastHandledForceAt: command-c, history: [{version: 3}], ` + ready + `}`,
			"Failed/Interrupted: Flux has reconciled HelmRelease w1 but made no new release, which can happen after a wait, a later request or drift; send a new Command",
		},
		"Ready for an older spec": {
			false, "command-c", `{metadata: {generation: 2}, status: {observedGeneration: 1, lastHandledReconcileAt: command-c, ` + ready + `}}`,
			"Running/InProgress: Flux is reconciling HelmRelease w1",
		},
		"waits for its chart": {
			false, "command-c", `status: {lastHandledReconcileAt: command-c, conditions: [{type: Ready, status: "False", reason: SourceNotReady, message: chart}]}`,
			`Running/InProgress: Flux is reconciling HelmRelease w1: "chart"`,
		},
		"waits for its artifact": {
			false, "command-c", `status: {lastHandledReconcileAt: command-c, conditions: [{type: Ready, status: "False", reason: ArtifactFailed, message: Source artifact not found}]}`,
			`Running/InProgress: Flux is reconciling HelmRelease w1: "Source artifact not found"`,
		},
		"the artifact lacks the path": {
			false, "command-c", `status: {lastHandledReconcileAt: command-c, conditions: [{type: Ready, status: "False", reason: ArtifactFailed, message: "kustomization path not found: apps"}]}`,
			`Failed/ActionFailed: Flux could not reconcile HelmRelease w1: "kustomization path not found: apps"`,
		},
		"stalled": {
			false, "command-c", `status: {lastHandledReconcileAt: command-c, conditions: [{type: Ready, status: Unknown}, {type: Stalled, status: "True", message: no retries}]}`,
			`Failed/ActionFailed: Flux has given up on HelmRelease w1: "no retries"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			command, object := newCommand(v1alpha1.ActionReconcile, wasAccepted), &fluxObject{}
			command.Spec.Target.Kind, command.Spec.Force = v1alpha1.TargetHelmRelease, c.force
			command.Status.Attempt = &v1alpha1.CommandAttempt{Reply: v1alpha1.ReplyAccepted, ReleaseVersion: 3}
			g.Expect(yaml.Unmarshal([]byte(c.rest), object)).To(Succeed())
			object.Annotations = map[string]string{"reconcile.fluxcd.io/requestedAt": c.requestedAt}
			g.Expect(assessReconcile(command, &targetState{flux: object}).String()).To(Equal(c.want))
		})
	}
}

func TestNothingIsSentAgainOnceAccepted(t *testing.T) {
	vmis := []*vmi.VMI{nil, vmiWith(), vmiWith(fresh), vmiWith(scheduling), vmiWith(crashed), vmiWith(deleting), vmiWith(fresh, crashed), vmiWith(elsewhere)}
	for name, action := range actions {
		for _, strategy := range []kubevirtv1.VirtualMachineRunStrategy{"Always", "Once", "Manual", "RerunOnFailure", "Halted"} {
			for _, queue := range [][]kubevirtv1.StateChangeRequestAction{nil, {"Stop"}, {"Start"}, {"Stop", "Start"}} {
				for _, v := range vmis {
					if action.assess(newCommand(name, wasAccepted), &targetState{vm: vmWith(strategy, queue...), vmi: v, flux: &fluxObject{}}).send {
						t.Errorf("%s is sent again for %s, queue %v and VMI %+v", name, strategy, queue, v)
					}
				}
			}
		}
	}
}

func TestReplies(t *testing.T) {
	conflict := func(text string) error {
		return apierrors.NewConflict(kubevirtv1.Resource("virtualmachine"), "w1", errors.New(text))
	}
	denied := func(text string) error {
		return apierrors.NewBadRequest(`admission webhook "migration-create-validator.kubevirt.io" denied the request: ` + text)
	}
	const again = "Pending/Retrying: Cannot restart VM w1, and will try again: "
	for _, c := range []struct {
		err   error
		reply v1alpha1.Reply
		want  string
	}{
		{nil, "Accepted", "Running/InProgress: The request to restart VM w1 is accepted"},
		{conflict("VM is not running"), "Declined", `Failed/Declined: KubeVirt refused to restart VM w1: "VM is not running"`},
		{denied("Cannot migrate VMI"), "Declined", `Failed/Declined: KubeVirt refused to restart VM w1: "Cannot migrate VMI"`},
		{conflict("jsonpatch test operation does not apply"), "Declined", again + `"jsonpatch test operation does not apply"`},
		{denied("in-flight migration detected"), "Declined", again + `"in-flight migration detected"`},
		{apierrors.NewTooManyRequests("busy", 1), "Declined", again + `"busy"`},
		{apierrors.NewServiceUnavailable("virt-api is away"), "", again + `"virt-api is away"`},
		{errors.New("connection reset"), "", again + `"connection reset"`},
	} {
		reply, v := classifyReply(newCommand(v1alpha1.ActionRestart, noReply), c.err)
		if reply != c.reply || v.String() != c.want {
			t.Errorf("%v gives %q and %s, want %q and %s", c.err, reply, v, c.reply, c.want)
		}
	}
}

func TestGuard(t *testing.T) {
	ofCluster := func(name string) *vmi.VMI { return vmiWith(func(v *vmi.VMI) { v.ClusterName = name }) }
	const advice = " a node of UserCluster t1. Use Evacuate, which drains it within that cluster's budgets, or set force"
	for name, c := range map[string]struct {
		action               v1alpha1.Action
		vmi                  *vmi.VMI
		force, clusterPaused bool
		hub                  Options
		attempt              *v1alpha1.CommandAttempt
		later                time.Duration
		want                 string
	}{
		"a node":                  {action: "Stop", vmi: ofCluster("shop"), want: "Failed/ClusterNode: VM w1 is" + advice},
		"no labels":               {action: "Restart", vmi: vmiWith(), want: "Failed/ClusterNode: VM w1 may be" + advice},
		"between two VMIs":        {action: "Stop", want: "Failed/ClusterNode: VM w1 may be" + advice},
		"another cluster's":       {action: "Stop", vmi: ofCluster("other"), clusterPaused: true, want: "send"},
		"forced":                  {action: "Stop", vmi: ofCluster("shop"), force: true, want: "send"},
		"harmless":                {action: "Migrate", vmi: ofCluster("shop"), want: "send"},
		"pause beats force":       {action: "Stop", vmi: ofCluster("shop"), force: true, clusterPaused: true, want: "Pending/Paused: UserCluster t1 is paused"},
		"paused hub":              {action: "Start", hub: Options{Paused: true}, want: "Pending/Paused: The hub is paused"},
		"dry run":                 {action: "Start", hub: Options{DryRun: true}, want: "Failed/DryRun: The hub runs with --dry-run; it would have asked to start VM w1"},
		"restart declined":        {action: "Restart", force: true, attempt: wasDeclined, want: "send"},
		"restart lost for good":   {action: "Restart", force: true, attempt: noReply, later: 75 * time.Second, want: "send"},
		"restart maybe in flight": {action: "Restart", force: true, attempt: noReply, later: 74 * time.Second, want: "Pending/Unconfirmed: The request to restart VM w1 may still arrive; if it has not by 2027-01-09T04:01:15Z, it is sent again"},
	} {
		t.Run(name, func(t *testing.T) {
			command := newCommand(c.action, c.attempt)
			command.Spec.Force, c.hub.Clock = c.force, clocktesting.NewFakePassiveClock(now.Add(c.later))
			clusters := []v1alpha1.UserCluster{{ObjectMeta: metav1.ObjectMeta{Name: "t1"}, Spec: v1alpha1.UserClusterSpec{ClusterName: "shop", Paused: c.clusterPaused}}}
			NewWithT(t).Expect(guard(command, c.vmi, clusters, c.hub).String()).To(Equal(c.want))
		})
	}
}
