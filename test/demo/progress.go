package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
)

// progress prints what the clusters report, as it happens.
type progress struct {
	host  string
	began time.Time

	mu   sync.Mutex
	said map[string]string // the last line about each subject
}

// say prints a line unless it would repeat the last one about that subject.
func (p *progress) say(subject, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.said[subject] != text {
		p.said[subject] = text
		fmt.Printf("  %s  %-10s  %s\n", dim(fmt.Sprintf("%4.1f s", time.Since(p.began).Seconds())), subject, text)
	}
}

func (p *progress) follow(ctx context.Context, user client.WithWatch, subject harness.Subject) (stop func() error, err error) {
	nodes, nodesErr := harness.Follow(ctx, user, &corev1.NodeList{}, p.seeNodes, subject.Nodes)
	pods, podsErr := harness.Follow(ctx, user, &corev1.PodList{}, p.seePods, subject.Pods)
	evacuations, evacuationsErr := harness.Follow(ctx, user, &v1alpha1.EvacuationList{}, p.seeEvacuations)
	stop = func() error { return errors.Join(nodes.Stop(ctx), pods.Stop(ctx), evacuations.Stop(ctx)) }
	return stop, errors.Join(nodesErr, podsErr, evacuationsErr)
}

func (p *progress) seeNodes(nodes []*corev1.Node) {
	serving := harness.Count(nodes, harness.Serves)
	p.say("pool", gauge(serving, poolSize, poolSize)+fmt.Sprintf(" %d serving", serving))
}

func (p *progress) seePods(pods []*corev1.Pod) {
	ready := harness.Count(pods, harness.PodServes)
	text := gauge(ready, poolSize, podsNeeded) + fmt.Sprintf(" %d ready", ready)
	if ready < podsNeeded {
		text += bad(": the shop is down")
	}
	p.say("shop", text)
}

func (p *progress) seeEvacuations(evacuations []*v1alpha1.Evacuation) {
	for _, evacuation := range evacuations {
		if text := describe(&evacuation.Status); evacuation.Spec.Host == p.host && text != "" {
			name := evacuation.Spec.VMI.Name
			p.say("node "+name[strings.LastIndex(name, "-")+1:], text)
		}
	}
}

// describe returns a line about an Evacuation, or "" while it is between two steps.
func describe(status *v1alpha1.EvacuationStatus) string {
	var reason v1alpha1.Reason
	if status.Blocker != nil {
		reason = status.Blocker.Reason
	}
	switch {
	case status.Phase.Finished():
		return "done: " + string(status.Outcome)
	case reason.NeedsPerson() || reason.IsFault():
		return bad(status.Blocker.Message)
	case status.Phase == v1alpha1.PhaseDeleting:
		return "deleting its Machine"
	case status.Phase == v1alpha1.PhaseDraining:
		return "a replacement serves; draining"
	case reason == v1alpha1.ReasonReplacementPending:
		return "keeps serving while a replacement boots"
	case reason == v1alpha1.ReasonSurgeExhausted:
		return "waits, because maxSurge replacements are already booting"
	default:
		return ""
	}
}
