package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

// progress prints what the clusters report, as it happens.
type progress struct {
	*tenant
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
		fmt.Printf("  %s  %-13s  %s\n", dim(fmt.Sprintf("%4.1f s", time.Since(p.began).Seconds())), subject, text)
	}
}

func (p *progress) follow(ctx context.Context, subject harness.Subject) (stop func() error, err error) {
	nodes, nodesErr := harness.Follow(ctx, p.User, &corev1.NodeList{}, p.seeNodes, subject.Nodes)
	pods, podsErr := harness.Follow(ctx, p.User, &corev1.PodList{}, p.seePods, subject.Pods)
	evacuations, evacuationsErr := harness.Follow(ctx, p.User, &v1alpha1.EvacuationList{}, p.seeEvacuations)
	stop = func() error { return errors.Join(nodes.Stop(ctx), pods.Stop(ctx), evacuations.Stop(ctx)) }
	return stop, errors.Join(nodesErr, podsErr, evacuationsErr)
}

func (p *progress) seeNodes(nodes []*corev1.Node) {
	serving := harness.Count(nodes, harness.Serves)
	p.say("web nodes", gauge(serving, webNodes, webNodes)+fmt.Sprintf(" %d serving", serving))
}

func (p *progress) seePods(pods []*corev1.Pod) {
	for _, w := range p.workloads {
		ready := harness.Count(pods, func(pod *corev1.Pod) bool {
			return pod.Labels[fixture.AppLabel] == w.app.Name && harness.PodServes(pod)
		})
		text := gauge(ready, w.replicas, 1) + fmt.Sprintf(" %d Ready", ready)
		if ready == 0 {
			text += bad(": down")
		}
		p.say(w.name, text)
	}
}

func (p *progress) seeEvacuations(evacuations []*v1alpha1.Evacuation) {
	for _, evacuation := range evacuations {
		if text := describe(&evacuation.Status); evacuation.Spec.Host == p.host && text != "" {
			p.say(p.shortName(evacuation.Spec.VMI.Name), text)
		}
	}
}

// shortName turns one-web-8884957b9-cpp2j into web-cpp2j.
func (p *progress) shortName(vmi string) string {
	pool, _, _ := strings.Cut(strings.TrimPrefix(vmi, p.Name+"-"), "-")
	return pool + vmi[strings.LastIndex(vmi, "-"):]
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
	case status.Phase == v1alpha1.PhaseMigrating:
		return "live-migrating, with its pods and its disk"
	default:
		return ""
	}
}
