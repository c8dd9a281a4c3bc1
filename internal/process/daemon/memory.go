package daemon

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/go-logr/logr"
)

const (
	// gcPercent is half of Go's default. Both programs are idle most of the time, so memory matters more than CPU.
	gcPercent = 50
	// A pod can be resized while it runs.
	rereadLimitEvery = time.Minute
)

// tuneGarbageCollector has Go collect harder as the process nears its container's memory limit, rather
// than be killed with garbage left. GOGC and GOMEMLIMIT take precedence.
func tuneGarbageCollector(ctx context.Context, log logr.Logger, containerLimit memlimit.Provider) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	limit, err := memlimit.Set(memlimit.WithProvider(containerLimit), memlimit.WithRefreshInterval(ctx, rereadLimitEvery))
	switch {
	case err == nil:
		log.V(1).Info("Set the garbage collector's memory limit", "bytes", limit)
	case !errors.Is(err, memlimit.ErrNoCgroup) && !errors.Is(err, memlimit.ErrCgroupsNotSupported):
		log.Info("Cannot follow the container's memory limit; set GOMEMLIMIT to about 90% of it", "cause", err.Error())
	}
}
