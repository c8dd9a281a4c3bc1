package annotation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	// HeartbeatEvery is how often the status of an open evacuation is renewed.
	HeartbeatEvery = time.Minute

	maxBytes = 4096
)

// word matches the phases and reasons of later releases too, but no free text that a tenant could use to mislead the admin.
var word = regexp.MustCompile(`^[A-Za-z0-9]{0,40}$`)

// Status returns nil if the VMI has no readable status annotation.
func Status(v *vmi.VMI) *v1alpha1.Answer {
	status, _ := ReadStatus(v)
	return status
}

// ReadStatus validates the annotation strictly, because a tenant writes it. Its error
// messages are meant to follow the annotation's name, as in "... is malformed".
// The status may be about an earlier VMI of this name.
func ReadStatus(v *vmi.VMI) (*v1alpha1.Answer, error) {
	text, found := v.Annotations[v1alpha1.StatusAnnotation]
	if !found {
		return nil, nil
	}
	if len(text) > maxBytes {
		return nil, fmt.Errorf("has %d bytes, and may have at most %d; ask the tenant what wrote it", len(text), maxBytes)
	}
	// The version comes first, since a newer one may give any field another type.
	var versioned struct {
		Version int `json:"version"`
	}
	if json.Unmarshal([]byte(text), &versioned) == nil && versioned.Version > v1alpha1.AnswerVersion {
		return nil, fmt.Errorf("has version %d, and this program reads version %d; upgrade it", versioned.Version, v1alpha1.AnswerVersion)
	}
	status := &v1alpha1.Answer{}
	if json.Unmarshal([]byte(text), status) != nil || !wellFormed(status) {
		return nil, errors.New("is malformed; ask the tenant what wrote it")
	}
	return status, nil
}

func wellFormed(a *v1alpha1.Answer) bool {
	return a.Version == v1alpha1.AnswerVersion && a.Phase != "" && !a.Heartbeat.IsZero() &&
		word.MatchString(string(a.Phase)) && word.MatchString(string(a.Reason)) && word.MatchString(string(a.Outcome))
}

// WriteStatus sets the status annotation, or removes it if the status is nil. It also removes a request that is void.
func WriteStatus(ctx context.Context, infra client.Writer, v *vmi.VMI, status *v1alpha1.Answer) error {
	patch, err := jsonPatch(v1alpha1.StatusAnnotation, status)
	if err != nil {
		return err
	}
	// A VMI shows only its last migration. Left in place, a void request could
	// look valid again once the VMI is back on that host, deadline and all.
	if request, err := predicate.Request(v); metav1.HasAnnotation(v.ObjectMeta, v1alpha1.RequestAnnotation) && request == nil && err == nil {
		patch.ResourceVersion, patch.Annotations[v1alpha1.RequestAnnotation] = v.ResourceVersion, nil
	}
	if err := patch.send(ctx, infra, v); lookup.IgnoreAbsent(err, v.Name) != nil {
		return fmt.Errorf("writing the status annotation: %w", err)
	}
	return nil
}

// Interrupted returns the status for a VMI whose Evacuation cannot be read or written, for that reason. It
// keeps the phase and the times of an evacuation that the VMI shows as under way.
func Interrupted(v *vmi.VMI, clusterName string, reason v1alpha1.Reason, now time.Time) *v1alpha1.Answer {
	at := metav1.NewTime(now).Rfc3339Copy()
	status := Status(v)
	if status == nil || status.VMIUID != v.UID || status.Phase.Finished() {
		status = &v1alpha1.Answer{Version: v1alpha1.AnswerVersion, VMIUID: v.UID, Phase: v1alpha1.PhaseWaiting, StartedAt: at}
	}
	if status.Reason != reason {
		status.Reason, status.Since, status.Until = reason, at, nil
	}
	status.ClusterName, status.Heartbeat = clusterName, at
	return status
}

// DueIn returns how long the wanted status need not be written: until the heartbeat is due, if the shown
// one differs in nothing else. The wanted heartbeat is the current time.
func DueIn(shown, wanted *v1alpha1.Answer) time.Duration {
	if shown == nil {
		return 0
	}
	renewed := *shown
	renewed.Heartbeat = wanted.Heartbeat
	switch {
	case !equality.Semantic.DeepEqual(&renewed, wanted):
		return 0
	case wanted.Phase.Finished():
		return HeartbeatEvery // A finished status has no heartbeat.
	default:
		return min(shown.Heartbeat.Add(HeartbeatEvery).Sub(wanted.Heartbeat.Time), HeartbeatEvery)
	}
}
