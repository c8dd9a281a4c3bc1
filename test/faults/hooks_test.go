package faults

import (
	"context"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

const (
	hookNamespace = "hooks"
	hookVMILabel  = "faults.evacuator.dev/vmi"

	// The Job is suspended, so that it gates the drain until the script lets it run.
	hookedPolicy = `
strategies: [Delete]
hooks:
  - name: gate
    when: BeforeDrain
    serviceAccount: {namespace: ` + hookNamespace + `, name: runner}
    resources:
      - apiVersion: batch/v1
        kind: Job
        metadata: {labels: {` + hookVMILabel + `: "{{ .VMI.Name }}"}}
        spec:
          suspend: true
          template:
            # So that the watcher knows the pod that the drain evicts.
            metadata: {labels: {` + runLabel + `: '{{ index .Node.Labels "` + runLabel + `" }}'}}
            spec: {nodeName: "{{ .Node.Name }}", restartPolicy: Never, containers: [{name: gate, image: never-pulled}]}
  - name: report
    when: Finished
    serviceAccount: {namespace: ` + hookNamespace + `, name: runner}
    resources:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {labels: {` + hookVMILabel + `: "{{ .VMI.Name }}"}}
        data: {outcome: "{{ .Outcome }}"}`
)

func (s *site) allowHooks(ctx context.Context) error {
	admin := harness.Kubeconfig(s.UserKubeconfig)
	name := metav1.ObjectMeta{Namespace: hookNamespace, Name: "runner"}
	impersonation, pathErr := harness.Path("config/rbac/hooks")
	namespaceErr := s.User.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: hookNamespace}})
	_, applyErr := admin.Kubectl(ctx, "apply", "--namespace", hookNamespace, "--filename", impersonation)
	return errors.Join(pathErr, namespaceErr, applyErr,
		s.User.Create(ctx, &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"", "batch"}, Resources: []string{"configmaps", "jobs"}, Verbs: []string{"create", "get"}},
		}}),
		s.User.Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: name.Namespace, Name: name.Name}},
		}),
	)
}

// runHooks expects the drain to wait for the Job, and each resource to be made exactly once.
func runHooks(p *scenarioRun) {
	var jobs batchv1.JobList
	var reports corev1.ConfigMapList
	awaitOne := func(what string, list client.ObjectList, count func() int) {
		p.must("waiting for one "+what, func() error {
			err := p.site.User.List(p.ctx, list, client.InNamespace(hookNamespace), client.MatchingLabels{hookVMILabel: p.leaving[0]})
			if err == nil && count() != 1 {
				err = fmt.Errorf("there are %d", count())
			}
			return err
		})
	}
	p.ask(p.leaving...)
	awaitOne("Job", &jobs, func() int { return len(jobs.Items) })
	job := jobs.Items[0]
	p.awaitBlockers(func(reason string) bool { return reason == "HookRunning" })
	user, _ := p.watcher.Now()
	for name, node := range user.Nodes {
		if node.Labels[fixture.PoolLabel] == p.pool.Name && node.Spec.Unschedulable {
			p.check(fmt.Errorf("node %s was cordoned ahead of its hook", name))
		}
	}

	p.patch(&job, `{"spec":{"suspend":false}}`)
	p.awaitEvacuations("the end", (*watcher.Evacuation).Finished)
	awaitOne("ConfigMap", &reports, func() int { return len(reports.Items) })
	awaitOne("Job", &jobs, func() int { return len(jobs.Items) })
	if outcome := reports.Items[0].Data["outcome"]; outcome != "Deleted" || jobs.Items[0].UID != job.UID {
		p.check(fmt.Errorf("the report says %q, and the Job's UID went from %s to %s", outcome, job.UID, jobs.Items[0].UID))
	}
}
