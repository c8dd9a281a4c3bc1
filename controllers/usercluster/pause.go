package usercluster

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
	"github.com/evacuator/evacuator/pkg/pause"
)

// clusterPause is the pause of one UserCluster, as a pause.CachedSource.
type clusterPause struct {
	key          types.NamespacedName
	uid          types.UID
	cached, live client.Reader
	changed      <-chan struct{}
}

func (p *clusterPause) Check(ctx context.Context) pause.State { return p.read(ctx, p.live) }

func (p *clusterPause) CheckCached(ctx context.Context) pause.State { return p.read(ctx, p.cached) }

func (p *clusterPause) read(ctx context.Context, reader client.Reader) pause.State {
	cluster := &v1alpha1.UserCluster{}
	err := reader.Get(ctx, p.key, cluster)
	if err == nil && cluster.UID != p.uid {
		err = errors.New("it was deleted and created again")
	}
	if err != nil {
		return pause.Unknown("UserCluster "+p.key.String(), err)
	}
	return tenancy.Pause(cluster)
}

func (p *clusterPause) Watch(ctx context.Context, changed func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.changed:
			changed()
		}
	}
}

// notifyPauseChange has the cluster's open evacuations reconciled when its pause state changes.
func (s *scope) notifyPauseChange() {
	if state := tenancy.Pause(s.cluster); state != s.memory.pause {
		s.memory.pause = state
		select {
		case s.memory.pauseChanged <- struct{}{}:
		default:
		}
	}
}

// pauseSources returns a function that outlives this reconcile, and so must not capture the scope.
func (s *scope) pauseSources() func() ([]pause.Source, error) {
	sources := slices.Clone(s.Evacuation.PauseSources)
	if s.Paused {
		sources = append(sources, pause.Fixed(pause.Paused("The hub runs with --paused")))
	}
	sources = append(sources, &clusterPause{
		key: client.ObjectKeyFromObject(s.cluster), uid: s.cluster.UID, cached: s.infra, live: s.live, changed: s.memory.pauseChanged,
	})
	seed, clusterName := s.Seed, s.cluster.ClusterName()
	return func() ([]pause.Source, error) {
		if seed == nil {
			return sources, nil
		}
		kkp, err := seed(clusterName)
		return append(sources, kkp), err
	}
}
