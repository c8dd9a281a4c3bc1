package cli

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// MaintenanceName checks the name of a HostMaintenance. It takes what `kubectl get hostmaintenances -o name` prints too.
func MaintenanceName(text string) (string, error) {
	name := strings.TrimPrefix(text, "hostmaintenance.evacuator.dev/")
	if len(validation.IsDNS1123Subdomain(name)) > 0 || len(name) > validation.DNS1123LabelMaxLength {
		return "", fmt.Errorf("%q is not a HostMaintenance's name, which has at most 63 lower-case letters, digits, dashes and dots", text)
	}
	return name, nil
}

// MaintenanceNames lists the HostMaintenances, for completion.
func (e *Env) MaintenanceNames(ctx context.Context) ([]string, error) {
	infra, err := e.Infra(ctx)
	if err != nil {
		return nil, err
	}
	maintenances, err := infra.Maintenances()
	if err != nil {
		return nil, err
	}
	all, err := maintenances.List(ctx)
	var names []string
	for i := range all {
		names = append(names, all[i].Name)
	}
	return names, err
}
