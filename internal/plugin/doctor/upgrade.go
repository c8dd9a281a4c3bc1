package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/process/access"
)

// These checks find a manager that was upgraded without its CRDs or its roles. It works, but protects less.

const (
	checkCRDFields      = "CRD fields"
	checkOptionalRights = "Optional rights"
	applyRoles          = "apply this release's roles from config/rbac/user"
)

// newerFields are those that the CRDs of release v0.1 lack, each as its kind and path.
var newerFields = []string{
	"Evacuation.status.addresses",
	"Evacuation.status.workloads",
	"EvacuationHook",
	"EvacuationPolicy.spec.drain.localVolumes",
	"EvacuationPolicy.spec.drain.podReadyTimeout",
	"EvacuationPolicy.spec.drain.surge",
}

// openAPISchema is the part of a schema that says which fields exist.
type openAPISchema struct {
	Properties map[string]*openAPISchema `json:"properties"`
}

// crdFields reads the OpenAPI document, since any user may read that and few may read CRDs.
func (s *Section) crdFields(ctx context.Context, tenant *connect.Tenant) {
	var missing []string
	document, err := tenant.Clientset.Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis", v1alpha1.GroupVersion.String()).
		SetHeader("Accept", "application/json").DoRaw(ctx)
	if err == nil {
		missing, err = missingFields(document)
	}
	switch {
	case err != nil:
		s.add(checkCRDFields, Skip, "the cluster's OpenAPI document cannot be read: "+err.Error(), "kubectl explain evacuationpolicy.spec.drain")
	case len(missing) > 0:
		s.add(checkCRDFields, Warn, "the CRDs are of an earlier release, and lack "+strings.Join(missing, ", "), "apply this release's with kubectl apply -k config/crd")
	default:
		s.add(checkCRDFields, Pass, "the CRDs have this release's fields", "")
	}
}

func missingFields(document []byte) ([]string, error) {
	var parsed struct {
		Components struct {
			Schemas map[string]*openAPISchema `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(newerFields), func(field string) bool {
		path := strings.Split(field, ".")
		schema := parsed.Components.Schemas["dev.evacuator."+v1alpha1.GroupVersion.Version+"."+path[0]]
		for i := 1; i < len(path) && schema != nil; i++ {
			schema = schema.Properties[path[i]]
		}
		return schema != nil
	}), nil
}

// optionalRights is for the manager's own credentials.
func (s *Section) optionalRights(ctx context.Context, tenant *connect.Tenant) {
	switch missing, err := tenant.Rights.Missing(ctx, slices.Concat(access.UserChecks(), access.UserSurge(), access.UserHeartbeats(), access.UserArchive(), access.UserHooks())); {
	case err != nil:
		s.add(checkOptionalRights, Fail, err.Error(), "")
	case len(missing) > 0:
		s.add(checkOptionalRights, Warn, "the manager may not "+access.Describe(missing)+", which it needs to protect local volumes, to pace and surge workloads, to confirm a migration quickly, to run EvacuationHooks, or to leave finished Evacuations out of its reads", applyRoles)
	default:
		s.add(checkOptionalRights, Pass, "the manager can protect local volumes, and pace and surge workloads", "")
	}
}

// reportedRights is for anyone else's credentials, which show only what the manager has reported.
func (s *Section) reportedRights(ctx context.Context, tenant *connect.Tenant) {
	var records v1alpha1.EvacuationList
	if err := tenant.Client.List(ctx, &records); err != nil {
		s.unreadable(checkOptionalRights, err)
		return
	}
	s.addReportedRights(records.Items)
}

func (s *Section) addReportedRights(records []v1alpha1.Evacuation) {
	const checkNow = "run kubectl evacuator doctor --manager with the manager's credentials"
	latest := progress.LatestUnderPolicy(records)
	if latest == nil {
		s.add(checkOptionalRights, Skip, "no evacuation has run under a policy, so the manager has not reported on its rights", checkNow)
	} else if unchecked := meta.FindStatusCondition(latest.Status.Conditions, v1alpha1.ConditionUnchecked); unchecked != nil {
		s.add(checkOptionalRights, Warn, fmt.Sprintf("the latest Evacuation, %s, reports: %s", latest.Name, unchecked.Message), "if you have done that since, "+checkNow)
	} else {
		s.add(checkOptionalRights, Pass, fmt.Sprintf("the latest Evacuation, %s, reports none missing", latest.Name), "")
	}
}
