package command

import (
	"context"
	"encoding/json"
	"strings"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/lookup"
)

var fluxResources = map[v1alpha1.TargetKind]struct{ api, resource string }{
	v1alpha1.TargetHelmRelease:   {"helm.toolkit.fluxcd.io/v2", "helmreleases"},
	v1alpha1.TargetKustomization: {"kustomize.toolkit.fluxcd.io/v1", "kustomizations"},
}

// fluxObject is what a HelmRelease and a Kustomization have in common.
type fluxObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Suspend bool `json:"suspend"`
	} `json:"spec"`
	Status struct {
		fluxmeta.ReconcileRequestStatus
		ObservedGeneration int64 `json:"observedGeneration"`
		// History has a HelmRelease's releases.
		History []struct {
			Version int64 `json:"version"`
		} `json:"history"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (o *fluxObject) latestRelease() (version int64) {
	for _, release := range o.Status.History {
		version = max(version, release.Version)
	}
	return version
}

// fluxWaits reports whether Ready is false only until something else is ready, after which Flux goes on by itself.
func fluxWaits(ready *metav1.Condition) bool {
	switch ready.Reason {
	case fluxmeta.DependencyNotReadyReason, "SourceNotReady", "HealthCheckCanceled":
		return true
	case fluxmeta.ArtifactFailedReason:
		// The source is missing or cannot be fetched yet. Only the message tells that from a wrong spec.path.
		return !strings.Contains(ready.Message, "path not found")
	default:
		return false
	}
}

func atFluxObject(request *rest.Request, command *v1alpha1.Command) *rest.Request {
	kind := fluxResources[command.Spec.Target.Kind]
	return request.AbsPath("apis", kind.api).Namespace(command.Namespace).Resource(kind.resource).Name(string(command.Spec.Target.Name))
}

// fluxToken is the same for every attempt, so that Flux does not run twice if the request is repeated.
func fluxToken(command *v1alpha1.Command) string { return "command-" + string(command.UID) }

// forcesRelease is false for a Kustomization, whose controller cannot force a run.
func forcesRelease(command *v1alpha1.Command) bool {
	return command.Spec.Force && command.Spec.Target.Kind == v1alpha1.TargetHelmRelease
}

func observeFlux(ctx context.Context, infra *infra, command *v1alpha1.Command) (*targetState, error) {
	result := atFluxObject(infra.rest.Get(), command).SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil && command.Status.Attempt == nil {
		return &targetState{}, client.IgnoreNotFound(err) // Flux may not be installed.
	} else if err != nil {
		return &targetState{}, lookup.IgnoreAbsent(err, string(command.Spec.Target.Name))
	}
	data, _ := result.Raw() // The error was checked above.
	target := &targetState{flux: &fluxObject{}}
	return target, json.Unmarshal(data, target.flux)
}

func assessReconcile(command *v1alpha1.Command, target *targetState) decision {
	if target.flux == nil {
		return failed(v1alpha1.CommandReasonTargetNotFound, "There is no %s in namespace %s, or Flux's %s is not installed",
			describe(command), command.Namespace, fluxResources[command.Spec.Target.Kind].api)
	}
	object, token := target.flux, fluxToken(command)
	requested, handled := object.Annotations[fluxmeta.ReconcileRequestAnnotation], object.Status.LastHandledReconcileAt
	arrived := accepted(command) || requested == token || object.Annotations[fluxmeta.ForceRequestAnnotation] == token
	switch {
	case object.Spec.Suspend:
		// Flux may report the request as handled even though it did nothing.
		return failed(v1alpha1.CommandReasonNotApplicable, "%s is suspended; resume it first", describe(command))
	case handled == token:
		return outcomeOf(command, object)
	case !arrived:
		return sendNow
	case requested == token || requested != handled:
		return running("Waiting for Flux to reconcile %s", describe(command))
	default:
		// Flux has handled a later request, and that run counts for this one too.
		return outcomeOf(command, object)
	}
}

func outcomeOf(command *v1alpha1.Command, object *fluxObject) decision {
	attempt, stalled := command.Status.Attempt, meta.FindStatusCondition(object.Status.Conditions, fluxmeta.StalledCondition)
	switch ready := meta.FindStatusCondition(object.Status.Conditions, fluxmeta.ReadyCondition); {
	case stalled != nil && stalled.Status == metav1.ConditionTrue:
		return failed(v1alpha1.CommandReasonActionFailed, "Flux has given up on %s: %s", describe(command), quote(stalled.Message))
	case ready == nil, ready.Status == metav1.ConditionTrue && object.Status.ObservedGeneration != object.Generation:
		return running("Flux is reconciling %s", describe(command))
	case ready.Status == metav1.ConditionTrue && forcesRelease(command) && attempt != nil && object.latestRelease() == attempt.ReleaseVersion:
		// Flux reports forceAt as handled even if it skipped the release, so only a new release proves success.
		return failed(v1alpha1.CommandReasonInterrupted, "Flux has reconciled %s but made no new release, which can happen after a wait, a later request or drift; send a new Command", describe(command))
	case ready.Status == metav1.ConditionTrue:
		return succeeded(command, "Flux has reconciled %s: %s", describe(command), quote(ready.Message))
	case ready.Status == metav1.ConditionFalse && !fluxWaits(ready):
		return failed(v1alpha1.CommandReasonActionFailed, "Flux could not reconcile %s: %s", describe(command), quote(ready.Message))
	default:
		return running("Flux is reconciling %s: %s", describe(command), quote(ready.Message))
	}
}

func requestReconcile(ctx context.Context, infra *infra, command *v1alpha1.Command, _ *targetState) error {
	annotations := map[string]string{fluxmeta.ReconcileRequestAnnotation: fluxToken(command)}
	if forcesRelease(command) {
		annotations[fluxmeta.ForceRequestAnnotation] = fluxToken(command)
	}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Annotations: annotations}})
	if err != nil {
		return err
	}
	return atFluxObject(infra.rest.Patch(types.MergePatchType), command).Body(patch).Do(ctx).Error()
}
