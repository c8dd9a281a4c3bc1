package work_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/work"
)

var emptyAt = time.Date(2027, 1, 9, 22, 0, 0, 0, time.UTC)

type change func(*work.Facts)

func facts(sign v1alpha1.DoneWhen, changes []change) work.Facts {
	f := work.Facts{
		Maintenance: &v1alpha1.HostMaintenance{
			ObjectMeta: metav1.ObjectMeta{Name: "kernel"},
			Spec:       v1alpha1.HostMaintenanceSpec{Work: v1alpha1.WorkSettings{DoneWhen: sign, Timeout: &metav1.Duration{Duration: time.Hour}}},
		},
		Status: &v1alpha1.HostStatus{EmptyAt: new(v1alpha1.NewInstant(emptyAt)), Work: &v1alpha1.WorkStatus{BootID: "old"}},
		Node: &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "host-1", Labels: map[string]string{kubevirtv1.NodeSchedulable: "true"}, Annotations: map[string]string{}},
			Spec:       corev1.NodeSpec{Unschedulable: true},
			Status: corev1.NodeStatus{
				NodeInfo:   corev1.NodeSystemInfo{BootID: "old"},
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(emptyAt)}},
			},
		},
		Now: emptyAt.Add(time.Minute),
	}
	for _, apply := range changes {
		apply(&f)
	}
	return f
}

func annotated(key, value string) change {
	return func(f *work.Facts) { f.Node.Annotations[key] = value }
}
func after(d time.Duration) change { return func(f *work.Facts) { f.Now = emptyAt.Add(d) } }
func rebooted(f *work.Facts)       { f.Node.Status.NodeInfo.BootID = "new" }
func down(f *work.Facts)           { f.Node.Status.Conditions[0].Status = corev1.ConditionUnknown }
func handlerDown(f *work.Facts)    { f.Node.Labels[kubevirtv1.NodeSchedulable] = "false" }
func uncordoned(f *work.Facts)     { f.Node.Spec.Unschedulable = false }
func vmArrived(f *work.Facts)      { f.VMs = []string{"t1/w1"} }
func jobWanted(f *work.Facts)      { f.Maintenance.Spec.Work.Job = &v1alpha1.WorkJob{Namespace: "ops"} }
func jobDeleted(f *work.Facts)     { f.Job = nil }

func job(end batchv1.JobConditionType) change {
	return func(f *work.Facts) {
		jobWanted(f)
		f.Status.Work.Job = "job"
		f.Job = &batchv1.Job{Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: end, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(emptyAt)}}}}
	}
}

func TestAssess(t *testing.T) {
	const annotation, reboot, complete = v1alpha1.DoneWhenAnnotated, v1alpha1.DoneWhenRebooted, v1alpha1.DoneWhenJobComplete
	done, running := annotated(v1alpha1.MaintenanceDoneAnnotation, "kernel"), job("")
	for name, test := range map[string]struct {
		sign    v1alpha1.DoneWhen
		changes []change
		want    string
	}{
		"annotated":                                  {annotation, []change{done}, "Done"},
		"annotated for another maintenance":          {annotation, []change{annotated(v1alpha1.MaintenanceDoneAnnotation, "bios")}, "Empty AwaitingAnnotation"},
		"annotated and down":                         {annotation, []change{done, down}, "Empty AwaitingHost"},
		"annotated while its Job runs":               {annotation, []change{done, running}, "Empty AwaitingJob"},
		"annotated, and seen only after the timeout": {annotation, []change{done, after(2 * time.Hour)}, "Done"},
		"uncordoned just before it is annotated":     {annotation, []change{uncordoned}, "Empty AwaitingAnnotation"},
		"a VM arrives before the work is done":       {annotation, []change{vmArrived}, "Failed Interrupted"},
		"not rebooted":                               {reboot, nil, "Empty AwaitingReboot"},
		"rebooted":                                   {reboot, []change{rebooted}, "Done"},
		"rebooted and uncordoned by another tool":    {reboot, []change{rebooted, uncordoned, vmArrived}, "Done"},
		"rebooted, and virt-handler is not back":     {reboot, []change{rebooted, handlerDown}, "Empty AwaitingHost"},
		"rebooted, with a heartbeat from before":     {reboot, []change{rebooted, annotated(kubevirtv1.VirtHandlerHeartbeat, "2027-01-09T21:59:00Z")}, "Empty AwaitingHost"},
		"never back":                                 {reboot, []change{down, after(time.Hour)}, "Failed TimedOut"},
		"rebooted while its Job could do it again":   {reboot, []change{rebooted, running}, "Empty AwaitingJob"},
		"the shutdown has just killed the Job":       {reboot, []change{job(batchv1.JobFailed)}, "Empty AwaitingReboot"},
		"the reboot has killed the Job":              {reboot, []change{job(batchv1.JobFailed), rebooted, after(10 * time.Minute)}, "Done"},
		"the Job has failed, with no reboot":         {reboot, []change{job(batchv1.JobFailed), after(10 * time.Minute)}, "Failed JobFailed"},
		"the Job is complete":                        {complete, []change{job(batchv1.JobComplete)}, "Done"},
		"the Job has failed":                         {complete, []change{job(batchv1.JobFailed)}, "Failed JobFailed"},
		"the Job was deleted":                        {complete, []change{running, jobDeleted}, "Failed JobFailed"},
		"uncordoned before the Job was created":      {complete, []change{jobWanted, uncordoned}, "Failed Interrupted"},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := work.Assess(facts(test.sign, test.changes))
			NewWithT(t).Expect(strings.TrimSpace(string(verdict.Phase)+" "+string(verdict.Reason))).To(Equal(test.want), verdict.Message)
		})
	}
}

func withTemplate(template string) *v1alpha1.HostMaintenance {
	m := &v1alpha1.HostMaintenance{ObjectMeta: metav1.ObjectMeta{Name: "kernel", UID: "first"}}
	m.Spec.Work.Job = &v1alpha1.WorkJob{Namespace: "ops", Template: runtime.RawExtension{Raw: []byte(template)}}
	return m
}

func TestAJobRunsOnceOnItsHostWhateverTheTemplateSays(t *testing.T) {
	g := NewWithT(t)
	job, err := work.NewJob(withTemplate(`{"metadata": {"namespace": "kube-system", "name": "x"},
		"spec": {"ttlSecondsAfterFinished": 0, "template": {"spec": {"nodeName": "host-9", "containers": [{"name": "patch"}]}}}}`), "host-1")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(job).To(And(
		HaveField("Namespace", "ops"), HaveField("Name", HavePrefix("kernel-host-1-")), HaveField("Spec.Template.Spec.NodeName", "host-1"),
		HaveField("Spec.TTLSecondsAfterFinished", BeNil()), HaveField("Spec.BackoffLimit", HaveValue(BeZero())),
	))
}

func TestAPodTemplateIsRefusedWithTheFix(t *testing.T) {
	_, err := work.NewJob(withTemplate(`{"spec": {"containers": []}}`), "host-1")
	NewWithT(t).Expect(err).To(MatchError(`spec.work.job.template must have a Job's metadata and spec, with the pod under spec.template: unknown field "spec.containers"`))
}

func TestJobNamesAreValidAndDistinct(t *testing.T) {
	g, first, second := NewWithT(t), withTemplate(""), withTemplate("")
	second.UID = "second"
	long := strings.Repeat("rack.", 40)
	g.Expect(validation.IsDNS1123Label(work.JobName(first, long+"a"))).To(BeEmpty())
	g.Expect(work.JobName(first, long+"a")).NotTo(BeElementOf(work.JobName(first, long+"b"), work.JobName(second, long+"a")))
}
