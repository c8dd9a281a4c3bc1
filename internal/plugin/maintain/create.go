package maintain

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// manifest is the output of --dry-run.
type manifest struct{ *v1alpha1.HostMaintenance }

// Draw implements output.Report. A manifest is always printed as YAML or JSON.
func (manifest) Draw(*output.Page) {}

func (o *options) object(now time.Time) *v1alpha1.HostMaintenance {
	return &v1alpha1.HostMaintenance{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "HostMaintenance"},
		ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(o.name, "hosts-"+now.UTC().Format("20060102-150405"))},
		Spec:       o.spec,
	}
}

// findOrCreate returns the maintenance to follow.
func findOrCreate(ctx context.Context, maintenances *connect.Maintenances, opts *options, printer *output.Printer) (*v1alpha1.HostMaintenance, error) {
	if !opts.hosts.Given() {
		m, err := maintenances.Get(ctx, opts.name)
		if err != nil {
			return nil, err
		}
		return m, opts.checkExisting(m)
	}
	all, err := maintenances.List(ctx)
	if err != nil {
		return nil, err
	}
	for i := range all {
		switch m := &all[i]; {
		case m.Name == opts.name:
			return m, opts.checkExisting(m)
		// Running the command again after leaving it must not patch every host twice.
		case opts.name == "" && m.Status.Phase != v1alpha1.MaintenanceSucceeded && m.DeletionTimestamp == nil && sameSelector(&m.Spec.HostSelector, &opts.spec.HostSelector):
			return nil, exit.Errorf(exit.Usage, "HostMaintenance %s selects the same hosts, and is not done. Follow it with %s, or give another --name to maintain them once more", m.Name, howToFollow(m.Name))
		}
	}
	m := opts.object(time.Now())
	if err := maintenances.Create(ctx, m); apierrors.IsInvalid(err) {
		return nil, &exit.Error{Code: exit.Usage, Err: err}
	} else if err != nil {
		return nil, err
	}
	printer.Say(output.Good.Text("Created HostMaintenance "+m.Name+"."), "It goes on if you leave. "+howToGoOn(m.Name))
	return m, nil
}

// checkExisting fails if following the maintenance is not what the command line asks for.
func (o *options) checkExisting(m *v1alpha1.HostMaintenance) error {
	// Next month's run of the same command must not end with 0 and patch nothing.
	if finished := m.Status.FinishedAt; o.hosts.Given() && m.Status.Phase == v1alpha1.MaintenanceSucceeded && finished != nil {
		return exit.Errorf(exit.Usage, "HostMaintenance %s has already succeeded, at %s. To maintain the hosts again, give another --name", m.Name, phrase.Time(finished.Time))
	}
	differences := o.differences(&m.Spec)
	if o.hosts.Given() && !sameSelector(&m.Spec.HostSelector, &o.spec.HostSelector) {
		differences = append([]string{"the hosts"}, differences...)
	}
	if len(differences) > 0 {
		return exit.Errorf(exit.Usage, "HostMaintenance %s exists, and differs in %s. Follow it as it is with %s, change it with kubectl edit hostmaintenance %s, or give another --name",
			m.Name, strings.Join(differences, ", "), howToFollow(m.Name), m.Name)
	}
	return nil
}

func howToFollow(name string) string { return "kubectl evacuator maintain --name " + name }

func howToGoOn(name string) string {
	return fmt.Sprintf("Follow it with %s, or stop it with kubectl delete hostmaintenance %s", howToFollow(name), name)
}
