package observe

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/process/access"
)

// WhyNoHooks says what keeps the caller from watching EvacuationHooks, or returns "". Release v0.1 had
// neither their CRD nor rights to them, and a manager must work without.
func WhyNoHooks(ctx context.Context, mapper meta.RESTMapper, rights *access.Checker) (string, error) {
	_, err := mapper.RESTMapping(v1alpha1.GroupVersion.WithKind("EvacuationHook").GroupKind(), v1alpha1.GroupVersion.Version)
	if meta.IsNoMatchError(err) {
		return "their CRD is missing", nil
	} else if err != nil {
		return "", fmt.Errorf("looking for the EvacuationHook CRD: %w", err)
	}
	missing, err := rights.Missing(ctx, access.UserHooks())
	if len(missing) > 0 {
		return "the manager may not " + access.Describe(missing), err
	}
	return "", err
}

// ListHooks lists the EvacuationHooks. There are none if their CRD or the right has been missing from the
// start. If either goes later, that is an error, since hooks that hold a drain must not vanish.
func (o *Observer) ListHooks(ctx context.Context, reader client.Reader) (policy.Hooks, error) {
	var hooks v1alpha1.EvacuationHookList
	switch err := reader.List(ctx, &hooks); {
	case !o.HooksCached && (meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err)):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("listing EvacuationHooks: %w", err)
	default:
		return policy.NewHooks(hooks.Items), nil
	}
}

// gatherHooks believes the cache until the Evacuation has been created, as gatherPolicies does.
func (v *View) gatherHooks(ctx context.Context) (err error) {
	switch o := v.observer; {
	case v.live() && (v.Record != nil || !o.HooksCached):
		v.EvacuationHooks, err = o.ListHooks(ctx, v.readers.User)
	case o.HooksCached:
		v.EvacuationHooks, err = o.ListHooks(ctx, o.Cached.User)
	}
	return err
}
