package fleet

import "context"

// errand is work in a cluster that runs apart from the caller, who therefore never waits for that cluster.
type errand struct {
	*task
	// finished gets the function that takes in the result.
	finished chan func()
	// void is true once the connection that the work used has been closed.
	void bool
}

// Begin runs work in the background, and has Options.Changed called when it ends. The cluster must be
// Idle. The function that work returns is called by a later Idle, and so may change the caller's state.
// Disconnect cancels the work and drops its result.
func (c *Cluster) Begin(work func(context.Context) (takeResult func())) {
	finished := make(chan func(), 1)
	c.errand = &errand{finished: finished, task: c.fleet.spawn(func(ctx context.Context) {
		finished <- work(ctx)
		c.changed()
	})}
}

// Idle reports whether the work of the last Begin has ended, and takes in its result if so.
func (c *Cluster) Idle() bool {
	if c.errand == nil {
		return true
	}
	select {
	case takeResult := <-c.errand.finished:
		if !c.errand.void {
			takeResult()
		}
		c.errand = nil
		return true
	default:
		return false
	}
}

func (c *Cluster) cancelErrand() {
	if c.errand != nil {
		c.errand.void = true
		c.errand.stop()
	}
}
