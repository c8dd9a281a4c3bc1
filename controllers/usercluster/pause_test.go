package usercluster

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/pkg/pause"
)

func TestAnEmbeddersPauseSourcesAreObeyed(t *testing.T) {
	g := NewWithT(t)
	freeze := pause.Fixed(pause.Paused("A change freeze"))
	hub := &reconciler{Options: Options{ManagerImage: "evacuator:v1", Evacuation: controllers.Options{PauseSources: []pause.Source{freeze}}}}
	s := &scope{reconciler: hub, cluster: &v1alpha1.UserCluster{}, memory: &memory{}}

	g.Expect(s.controllers().PauseSources()).To(ConsistOf(freeze, BeAssignableToTypeOf(&clusterPause{})))
	g.Expect(s.controllers().Options.PauseSources).To(BeEmpty(), "the fleet compares the options, and a source need not be comparable")
	g.Expect(s.cannotDeliver(nil, nil)).To(HaveField("Reason", v1alpha1.UserClusterCannotDeliver))
}
