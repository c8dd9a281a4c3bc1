package onboard

import (
	"fmt"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// Report is the output of onboard.
type Report struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Server is where the hub connects to.
	Server string `json:"server"`
	DryRun bool   `json:"dryRun,omitempty"`
	// InUserCluster and InInfraCluster name the objects that were applied, or would be.
	InUserCluster  []string                 `json:"inUserCluster"`
	InInfraCluster []string                 `json:"inInfraCluster,omitempty"`
	Spec           v1alpha1.UserClusterSpec `json:"spec"`
	// Ready, Reason and Message are from the UserCluster's condition. Reason is empty if no hub has answered.
	Ready   bool     `json:"ready"`
	Reason  string   `json:"reason,omitempty"`
	Message string   `json:"message,omitempty"`
	Notes   []string `json:"notes,omitempty"`

	userName, infraName string
}

func describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + path.Join(object.GetNamespace(), object.GetName())
}

func (o *onboarding) report() *Report {
	c := o.cluster
	r := &Report{
		Name: c.Name, Namespace: c.Namespace, Server: o.server.Server, DryRun: o.dryRun, Spec: c.Spec, userName: o.userName, infraName: o.infraName,
	}
	if secret := "Secret " + path.Join(c.Namespace, string(c.KubeconfigSecret().Name)); o.keepsSecret {
		r.Notes = append(r.Notes, secret+" has other credentials, and is left as it is. For the hub to use the service account, name a new Secret in spec.kubeconfigSecretRef and run this again.")
	} else {
		r.InInfraCluster = append(r.InInfraCluster, secret)
	}
	for _, object := range o.access {
		r.InUserCluster = append(r.InUserCluster, describe(object))
	}
	if ready := o.ready(); ready != nil {
		r.Ready, r.Reason, r.Message = ready.Status == metav1.ConditionTrue, ready.Reason, ready.Message
	}
	if o.existed {
		r.Notes = append(r.Notes, "The UserCluster exists, and its spec is left as it is.")
		return r
	}
	r.InInfraCluster = append(r.InInfraCluster, "UserCluster "+path.Join(c.Namespace, c.Name))
	if len(c.Spec.Policies) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("The cluster gets the policy default, with the strategies %v. To change that, edit the UserCluster's spec.policies.", c.Spec.Policies[0].Spec.Strategies))
	} else {
		r.Notes = append(r.Notes, "No policy is added. The Machine of a node that none of the cluster's own selects is deleted as soon as its host is drained.")
	}
	return r
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	verb := "APPLIED"
	if r.DryRun {
		verb = "WOULD APPLY"
	}
	var rows [][]output.Cell
	for _, object := range r.InUserCluster {
		rows = append(rows, output.Cells(object, r.userName))
	}
	for _, object := range r.InInfraCluster {
		rows = append(rows, output.Cells(object, r.infraName))
	}
	page.Table([]string{verb, "THROUGH"}, rows)
	page.Notes(r.Notes)
	page.Gap()
	switch {
	case r.DryRun:
		page.Paragraph(output.Good.Text("Dry run:"), "nothing was changed. The hub would connect to "+r.Server+".")
	case r.Ready:
		page.Paragraph(output.Good.Text("Ready:"), r.Message+".")
	case r.Reason == "":
		page.Paragraph(output.Warn.Text("Not ready:"), "no hub has reported on the UserCluster. Check that one runs, and that its --watch-label-selector matches.")
	case r.Reason == string(v1alpha1.UserClusterUnreachable):
		page.Paragraph(output.Warn.Text("Not ready:"), r.Message+". If the hub must use another address, run this again with --hub-connects-to.")
	default:
		page.Paragraph(output.Warn.Text("Not ready:"), r.Message+".")
	}
}
