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

// narrator prints what the clusters report, as it happens.
type narrator struct {
	host  string
	began time.Time

	mu   sync.Mutex
	said map[string]string // the last line about each subject
}

// say prints a line unless it would repeat the last one about that subject.
func (n *narrator) say(subject, text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.said[subject] != text {
		n.said[subject] = text
		fmt.Printf("  %s  %-10s  %s\n", dim(fmt.Sprintf("%4.1f s", time.Since(n.began).Seconds())), subject, text)
	}
}

func (n *narrator) follow(ctx context.Context, user client.WithWatch, subject harness.Subject) (stop func() error, err error) {
	nodes, nodesErr := harness.Follow(ctx, user, &corev1.NodeList{}, n.seeNodes, subject.Nodes)
	pods, podsErr := harness.Follow(ctx, user, &corev1.PodList{}, n.seePods, subject.Pods)
	records, recordsErr := harness.Follow(ctx, user, &v1alpha1.EvacuationList{}, n.seeRecords)
	stop = func() error { return errors.Join(nodes.Stop(ctx), pods.Stop(ctx), records.Stop(ctx)) }
	return stop, errors.Join(nodesErr, podsErr, recordsErr)
}

func (n *narrator) seeNodes(nodes []*corev1.Node) {
	serving := harness.Count(nodes, harness.Serves)
	n.say("pool", gauge(serving, poolSize, poolSize)+fmt.Sprintf(" %d serving", serving))
}

func (n *narrator) seePods(pods []*corev1.Pod) {
	ready := harness.Count(pods, harness.PodServes)
	text := gauge(ready, poolSize, podsNeeded) + fmt.Sprintf(" %d ready", ready)
	if ready < podsNeeded {
		text += bad(": the shop is down")
	}
	n.say("shop", text)
}

func (n *narrator) seeRecords(records []*v1alpha1.Evacuation) {
	for _, record := range records {
		if text := describe(&record.Status); record.Spec.Host == n.host && text != "" {
			name := record.Spec.VMI.Name
			n.say("node "+name[strings.LastIndex(name, "-")+1:], text)
		}
	}
}

// describe returns nothing for the moments between steps.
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
		return "waits for its turn (maxSurge)"
	default:
		return ""
	}
}
