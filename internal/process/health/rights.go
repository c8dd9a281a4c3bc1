package health

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/process/preflight"
)

// rightsCheckEvery is the shortest time between two checks of the rights.
const rightsCheckEvery = 5 * time.Second

// WatchRights notices rights that are revoked while the process runs, until ctx ends. It runs the start-up
// checks again after any request was forbidden, and then until they pass. So it costs nothing while all is well.
func (m *ConnectionMonitor) WatchRights(ctx context.Context, check func(context.Context) error) {
	for {
		if m.missingRights.Load() == nil {
			select {
			case <-ctx.Done():
				return
			case <-m.forbidden:
			}
		}
		if err := check(ctx); ctx.Err() == nil {
			m.NoteRights(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(rightsCheckEvery):
		}
	}
}

// NoteRights takes the result of the start-up checks. An error that is not about rights changes nothing.
func (m *ConnectionMonitor) NoteRights(err error) {
	missing, found := errors.AsType[*preflight.MissingRights](err)
	if err != nil && !found {
		return
	}
	switch before := m.missingRights.Swap(missing); {
	case missing != nil && (before == nil || before.Error() != missing.Error()):
		m.log.Error(missing, "Rights are missing")
	case missing == nil && before != nil:
		m.log.Info("The missing rights have been granted")
	}
}

// CheckRights returns an error while rights are missing. It names no object, since probes need no credentials.
func (m *ConnectionMonitor) CheckRights() error {
	if missing := m.missingRights.Load(); missing != nil {
		return fmt.Errorf("%s: rights are missing in the %s cluster; the log names them", v1alpha1.ReasonRightsMissing, missing.Cluster)
	}
	return nil
}
