package doctor

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/pause"
	"github.com/evacuator/evacuator/internal/process/preflight"
	"github.com/evacuator/evacuator/internal/process/version"
)

const managerSelector = "app.kubernetes.io/name=evacuator"

func (s *Section) examineTenant(ctx context.Context, tenant *connect.Tenant) {
	s.connected(tenant.Endpoint)
	clusterAPI := tenant.Machines.Managed() || tenant.Unmanaged != nil
	switch {
	case clusterAPI:
		s.add("CRDs", Pass, "Evacuator's are installed; the Machines are Cluster API's", "")
	case tenant.Machines.Installed:
		s.add("CRDs", Pass, "Evacuator's and machine-controller's are installed", "")
	default:
		s.add("CRDs", Pass, "Evacuator's are installed; there are no Machines, so only Migrate and Restart can apply", "")
	}
	s.crdFields(ctx, tenant)
	s.manager(ctx, tenant)
	s.policies(ctx, tenant)
	s.hooks(ctx, tenant)
	s.pauses(ctx, tenant)
	if s.forManager {
		s.managerRights(preflight.User(ctx, tenant.Config, preflight.UserNeeds{MachineNamespace: tenant.MachineNamespace, LeaderElect: true, ClusterAPI: clusterAPI}))
		s.optionalRights(ctx, tenant)
	} else {
		s.reportedRights(ctx, tenant)
		s.commands(ctx, tenant.Endpoint, tenant.Needs())
	}
}

func (s *Section) unreadable(name string, err error) {
	role := connect.TenantViewer
	if s.Role == managementRole {
		role = connect.ManagementViewer
	}
	if apierrors.IsForbidden(err) {
		s.add(name, Skip, "you may not read this", "ask for the ClusterRole "+role+" from config/rbac/plugin")
	} else {
		s.add(name, Fail, err.Error(), "")
	}
}

func (s *Section) manager(ctx context.Context, tenant *connect.Tenant) {
	const look = "look at its pods and logs: kubectl get pods --all-namespaces --selector " + managerSelector
	switch leader, err := tenant.Leader(ctx, time.Now()); {
	case apierrors.IsNotFound(err):
		s.add("Manager", Warn, "no manager has ever taken the lease, so none is running, unless it has --leader-elect=false", "install it, or "+look)
	case err != nil:
		s.unreadable("Manager", err)
	case leader == "":
		s.add("Manager", Fail, "no manager holds the lease, so no evacuation makes progress", look)
	default:
		s.add("Manager", Pass, leader+" holds the lease", "")
	}
	// A manager outside the cluster, as on a KKP seed, has no pod here.
	pods, err := tenant.Clientset.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: managerSelector})
	if err != nil || len(pods.Items) == 0 {
		return
	}
	var images []string
	for i := range pods.Items {
		images = append(images, pods.Items[i].Spec.Containers[0].Image)
	}
	s.add("Versions", Pass, fmt.Sprintf("the manager's image is %s, and this plugin is %s", phrase.Names(images), version.String()), "")
}

func (s *Section) policies(ctx context.Context, tenant *connect.Tenant) {
	var list v1alpha1.EvacuationPolicyList
	switch err := tenant.Client.List(ctx, &list); {
	case meta.IsNoMatchError(err):
		s.add("Policies", Fail, "the CRD evacuationpolicies.evacuator.dev is missing", "install it with kubectl apply -k config/crd")
		return
	case err != nil:
		s.unreadable("Policies", err)
		return
	case len(list.Items) == 0:
		s.add("Policies", Warn, "there is none, so no budget protects your nodes", "apply one, such as config/samples/general.yaml")
		return
	}
	var valid []string
	for _, p := range policy.NewSet(list.Items) {
		if p.Fault != nil {
			s.add("Policies", Fail, fmt.Sprintf("%s is invalid, so its nodes are not evacuated: %v", p.Name, p.Fault), "kubectl edit evacuationpolicy "+p.Name)
		} else {
			valid = append(valid, p.Name)
		}
		for _, conflict := range p.Conflicts() {
			s.add("Policies", Warn, p.Name+": "+conflict.Message, "")
		}
	}
	if len(valid) > 0 {
		s.add("Policies", Pass, fmt.Sprintf("%d valid: %s", len(valid), phrase.Names(valid)), "")
	}
}

// hooks passes on what the manager says of each EvacuationHook, since only it knows where hooks may act.
// A missing CRD is for crdFields to report.
func (s *Section) hooks(ctx context.Context, tenant *connect.Tenant) {
	var list v1alpha1.EvacuationHookList
	if err := tenant.Client.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		s.unreadable("Hooks", err)
	}
	var valid []string
	for i := range list.Items {
		hook := &list.Items[i]
		switch ready := meta.FindStatusCondition(hook.Status.Conditions, v1alpha1.ConditionReady); {
		case ready == nil:
			s.add("Hooks", Warn, "no manager has reported on "+hook.Name+", so it may not run", applyRoles+", and restart the manager")
		case ready.Status != metav1.ConditionTrue:
			s.add("Hooks", Fail, hook.Name+": "+ready.Message, "kubectl edit evacuationhook "+hook.Name)
		default:
			valid = append(valid, hook.Name)
		}
	}
	if len(valid) > 0 {
		s.add("Hooks", Pass, fmt.Sprintf("%d valid: %s", len(valid), phrase.Names(valid)), "")
	}
}

func (s *Section) pauses(ctx context.Context, tenant *connect.Tenant) {
	pauses, err := pause.List(ctx, tenant)
	switch {
	case apierrors.IsNotFound(err):
		s.add("Pauses", Fail, err.Error(), "correct --machine-namespace")
	case err != nil:
		s.unreadable("Pauses", err)
	case len(pauses) == 0:
		s.add("Pauses", Pass, "nothing is paused by annotation", "")
	default:
		var targets []string
		for _, p := range pauses {
			text := p.Target + " (" + phrase.Quote(p.Reason) + ")"
			if p.Until != nil {
				text += " until " + phrase.Time(p.Until.Time)
			}
			targets = append(targets, text)
		}
		s.add("Pauses", Warn, output.Count(len(pauses), "pause")+": "+phrase.Names(targets), "end each with kubectl evacuator resume, or host drains will wait")
	}
}
