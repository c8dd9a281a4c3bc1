package annotation

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Planned returns the VMI's notice of a maintenance. It returns nil if there is none, or
// if it is void or malformed: a notice asks for nothing, so a bad one can be ignored.
func Planned(v *vmi.VMI) *v1alpha1.Planned {
	text, planned := v.Annotations[v1alpha1.PlannedAnnotation], &v1alpha1.Planned{}
	if text == "" || len(text) > maxBytes || json.Unmarshal([]byte(text), planned) != nil {
		return nil
	}
	if planned.VMIUID != v.UID || planned.Host != v.Host || v.Host == "" || v.Ended() ||
		planned.NotBefore.IsZero() || len(validation.IsDNS1123Subdomain(planned.Maintenance)) > 0 {
		return nil
	}
	return planned
}

// WritePlanned sets the VMI's notice of a maintenance, or removes it if planned is nil.
func WritePlanned(ctx context.Context, infra client.Writer, v *vmi.VMI, planned *v1alpha1.Planned) error {
	patch, err := jsonPatch(v1alpha1.PlannedAnnotation, planned)
	if err != nil {
		return err
	}
	if err := patch.send(ctx, infra, v); lookup.IgnoreAbsent(err, v.Name) != nil {
		return fmt.Errorf("writing the notice on VM %s: %w", client.ObjectKeyFromObject(v), err)
	}
	return nil
}
