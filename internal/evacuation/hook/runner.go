package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	maxMessageBytes = 512
	// requestTimeout keeps one resource whose webhook hangs from hiding the others. It outlasts
	// a webhook's default timeout of 10 s, after which one that fails open lets the resource through.
	requestTimeout = 15 * time.Second
)

// Runner creates and tracks the resources of hooks.
type Runner struct {
	// Config is the manager's own. It is used for nothing but to impersonate.
	Config *rest.Config
	// Mapper must look again for a kind that it does not know, so that a CRD may come later.
	Mapper     meta.RESTMapper
	Namespaces []string
}

// Advance creates the missing resources, reads the existing ones, and updates the hook's status. It
// does not wait for any to be ready.
func (r *Runner) Advance(ctx context.Context, evacuation *v1alpha1.Evacuation, hook *policy.Hook, run *v1alpha1.HookStatus, now time.Time) {
	earlier := run.Resources
	run.Resources = nil
	// An Announced hook is followed past the evacuation's end, which may have been a cancel.
	mayCreate := hook.When == v1alpha1.HookFinished || !evacuation.Status.Phase.Finished()
	account, accountErr := r.clientFor(hook)
	for i := range hook.Resources {
		object, err := Render(evacuation, &hook.Hook, i)
		resource := v1alpha1.HookResource{Kind: object.GetKind(), Name: object.GetName()}
		if j := slices.IndexFunc(earlier, func(e v1alpha1.HookResource) bool { return e.Kind == resource.Kind && e.Name == resource.Name }); j >= 0 {
			resource = earlier[j]
		}
		switch {
		case resource.State == v1alpha1.HookStateSucceeded || resource.State == v1alpha1.HookStateLost:
		case accountErr != nil:
			resource.State, resource.Message = v1alpha1.HookStateFailed, accountErr.Error()
		case err != nil:
			resource.State, resource.Message = v1alpha1.HookStateFailed, "the template is broken: "+err.Error()
		default:
			track(ctx, account, evacuation, object, &resource, mayCreate)
		}
		resource.Message = phrase.Shorten(phrase.Steady(resource.Message), maxMessageBytes)
		run.Resources = append(run.Resources, resource)
	}
	summarize(hook, run, now)
}

// clientFor returns a client with the rights of the hook's service account, and none of the manager's.
func (r *Runner) clientFor(hook *policy.Hook) (client.Client, error) {
	if err := cmp.Or(hook.Fault, checkNamespace(&hook.Hook, r.Namespaces)); err != nil {
		return nil, err
	}
	config := rest.CopyConfig(r.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: fmt.Sprintf("system:serviceaccount:%s:%s", hook.ServiceAccount.Namespace, hook.ServiceAccount.Name)}
	return client.New(config, client.Options{Mapper: r.Mapper, FieldOwner: "evacuator", FieldValidation: metav1.FieldValidationStrict})
}

func track(ctx context.Context, account client.Client, evacuation *v1alpha1.Evacuation, wanted *unstructured.Unstructured, resource *v1alpha1.HookResource, mayCreate bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	found := &unstructured.Unstructured{}
	found.SetGroupVersionKind(wanted.GroupVersionKind())
	namespaced, err := account.IsObjectNamespaced(wanted)
	if err == nil && !namespaced {
		resource.State, resource.Message = v1alpha1.HookStateFailed, "the kind is cluster-scoped, and a hook may create only namespaced objects"
		return
	}
	if err == nil {
		err = account.Get(ctx, client.ObjectKeyFromObject(wanted), found)
	}
	if lookup.IsAbsent(err, wanted.GetName()) {
		// Deleting a failed object is how a person asks for another try. Any other deleted object may already
		// have done its work, so it is not created again.
		if resource.Created && resource.State != v1alpha1.HookStateFailed {
			resource.State, resource.Message = v1alpha1.HookStateLost, "it was deleted before its result was seen"
			return
		}
		if !mayCreate {
			resource.State, resource.Message = v1alpha1.HookStateFailed, cmp.Or(resource.Message, "the evacuation ended before it was created")
			return
		}
		resource.Created, resource.Status, resource.StatusTruncated, found = false, nil, false, wanted
		err = account.Create(ctx, found)
	}
	switch {
	case err != nil:
		resource.State, resource.Message = stateAfter(err, resource), err.Error()
	case !metav1.IsControlledBy(found, evacuation) && found.GetDeletionTimestamp() != nil:
		resource.State, resource.Message = v1alpha1.HookStatePending, "an earlier object of that name is being deleted"
	case !metav1.IsControlledBy(found, evacuation):
		resource.State, resource.Message = v1alpha1.HookStateFailed, "an object of that name exists and is not this evacuation's, so it is left alone"
	case found.GetDeletionTimestamp() != nil && resource.State == v1alpha1.HookStateFailed:
	default:
		resource.Created = true
		resource.State, resource.Message = assess(found)
		resource.Status, resource.StatusTruncated = ownStatus(found)
	}
}

// stateAfter returns Failed if the API server refused the request, and Pending if a retry may succeed.
func stateAfter(err error, resource *v1alpha1.HookResource) v1alpha1.HookState {
	refused := apierrors.IsForbidden(err) && !strings.Contains(err.Error(), "exceeded quota") || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	if refused || resource.Created && resource.State == v1alpha1.HookStateFailed {
		return v1alpha1.HookStateFailed
	}
	return v1alpha1.HookStatePending
}

func summarize(hook *policy.Hook, run *v1alpha1.HookStatus, now time.Time) {
	var failed, unfinished []string
	for _, resource := range run.Resources {
		line := fmt.Sprintf("%s %s: %s", resource.Kind, resource.Name, resource.Message)
		switch resource.State {
		case v1alpha1.HookStateSucceeded:
		case v1alpha1.HookStateFailed, v1alpha1.HookStateLost:
			failed = append(failed, line)
		default:
			unfinished = append(unfinished, line)
		}
	}
	late := now.Sub(run.StartedAt.Time) >= hook.TimeLimit()
	switch {
	case len(failed) > 0:
		run.State = v1alpha1.HookStateFailed
	case len(unfinished) == 0:
		run.State = v1alpha1.HookStateSucceeded
	case late:
		run.State = v1alpha1.HookStateTimedOut
	default:
		run.State = v1alpha1.HookStateRunning
	}
	run.Message = phrase.Shorten(strings.Join(slices.Concat(failed, unfinished), "; "), 2*maxMessageBytes)
	run.Done = run.State == v1alpha1.HookStateSucceeded || !hook.Holds() && (late || len(unfinished) == 0)
}
