package supervise_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/internal/process/supervise"
)

var errOutage, errMistake = errors.New("outage"), errors.New("mistake")

// rig runs a Supervisor on synctest's clock, so that no real time passes.
type rig struct {
	*WithT
	dir string

	mu           sync.Mutex
	starts, logs []string
	startedAt    []time.Time
}

func newRig(t *testing.T) *rig {
	r := &rig{WithT: NewWithT(t), dir: t.TempDir()}
	r.rotate("user", "u1")
	r.rotate("infra", "i1")
	return r
}

func (r *rig) write(cluster, text string) {
	r.Expect(os.WriteFile(filepath.Join(r.dir, cluster), []byte(text), 0o600)).To(Succeed())
}

// rotate tells the versions of a kubeconfig apart by their namespace.
func (r *rig) rotate(cluster, version string) {
	r.write(cluster, `{clusters: [{name: c, cluster: {server: "https://127.0.0.1:6443"}}], contexts: [{name: c, context: {cluster: c, namespace: `+version+`}}]}`)
}

func (r *rig) run(ctx context.Context, work func(ctx context.Context, try int) error) error {
	supervisor := &supervise.Supervisor{
		Sources: []kubeconfig.Source{{Cluster: "user", Path: filepath.Join(r.dir, "user")}, {Cluster: "infra", Path: filepath.Join(r.dir, "infra")}},
		Work: func(ctx context.Context, loaded []*kubeconfig.Kubeconfig) error {
			r.mu.Lock()
			r.starts, r.startedAt = append(r.starts, loaded[0].Namespace+" "+loaded[1].Namespace), append(r.startedAt, time.Now())
			r.mu.Unlock()
			return work(ctx, len(r.starts))
		},
		Fatal: func(err error) bool { return errors.Is(err, errMistake) },
		Log: funcr.New(func(_, line string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.logs = append(r.logs, line)
		}, funcr.Options{}),
	}
	return supervisor.Run(ctx)
}

func (r *rig) aMinuteLater() (starts, logs []string) {
	time.Sleep(time.Minute + time.Millisecond)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.starts), slices.Clone(r.logs)
}

func TestRotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() { ended <- r.run(ctx, func(ctx context.Context, _ int) error { <-ctx.Done(); return ctx.Err() }) }()
		expectStarts := func(want ...string) (logs []string) {
			t.Helper()
			starts, logs := r.aMinuteLater()
			r.Expect(starts).To(Equal(want))
			return logs
		}
		expectStarts("u1 i1")

		r.rotate("user", "u1")
		r.Expect(expectStarts("u1 i1")).To(BeEmpty(), "the same content is no change")

		r.write("user", "{half written")
		r.Expect(expectStarts("u1 i1")).To(HaveExactElements(ContainSubstring(`"Keeping the kubeconfig that was loaded last" "error"="user cluster: `)))

		r.rotate("infra", "i2")
		expectStarts("u1 i1", "u1 i2")

		r.rotate("user", "u2")
		expectStarts("u1 i1", "u1 i2", "u2 i2")

		stop()
		r.Expect(<-ended).To(Succeed())
	})
}

func TestRotationIsNoticedDuringAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		err := r.run(t.Context(), func(_ context.Context, try int) error {
			if try == 1 {
				r.rotate("infra", "i2")
			}
			if try == 10 {
				return errMistake
			}
			return errOutage
		})
		r.Expect(err).To(MatchError(errMistake))
		r.Expect(slices.Compact(r.starts)).To(HaveExactElements("u1 i1", "u1 i2"))
	})
}

func TestBackoffGrowsToALimitAndStartsOverAfterALongRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		gaps := []float64{0.25, 0.5, 1, 2, 4, 8, 10, 10, 60.25}
		err := r.run(t.Context(), func(_ context.Context, try int) error {
			if try > len(gaps) {
				return fmt.Errorf("at last: %w", errMistake)
			}
			if try == len(gaps) {
				time.Sleep(time.Minute)
			}
			return errOutage
		})
		r.Expect(err).To(MatchError(errMistake))
		for i, gap := range gaps {
			r.Expect(r.startedAt[i+1].Sub(r.startedAt[i]).Seconds()).To(BeNumerically("~", gap*1.05, gap*0.051), "after try %d", i+1)
		}
	})
}

func TestBrokenKubeconfigIsFatalAtTheStart(t *testing.T) {
	r := newRig(t)
	r.write("infra", "")
	r.Expect(r.run(t.Context(), func(context.Context, int) error { return errMistake })).To(MatchError(HavePrefix("infra cluster: kubeconfig ")))
}
