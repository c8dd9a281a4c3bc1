package doctor

import (
	"context"
	"errors"

	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/preflight"
)

// unconnected reports why there is no connection. A cluster that the user has not named is skipped, unless it is needed.
func (s *Section) unconnected(ctx context.Context, err error, needed bool) {
	if absent, found := errors.AsType[*connect.AbsentError](err); found {
		result := Skip
		if needed {
			result = Fail
		}
		s.add("Connection", result, absent.Why, absent.Fix)
		return
	}
	unreachable, found := errors.AsType[*connect.UnreachableError](err)
	if !found {
		s.add("Connection", Fail, err.Error(), "")
		return
	}
	// The manager's own check tells a bad certificate or token from an outage, in either cluster.
	s.Via = unreachable.Endpoint.Name
	if mistake, found := errors.AsType[*preflight.Mistake](preflight.User(ctx, unreachable.Endpoint.Config, preflight.UserNeeds{})); found {
		s.add("Connection", Fail, mistake.Cause, mistake.Fix)
		return
	}
	s.add("Connection", Fail, unreachable.Err.Error(), "check that the cluster is up, and that this machine can reach "+unreachable.Endpoint.Config.Host)
}

func (s *Section) connected(endpoint *connect.Endpoint) {
	s.Via = endpoint.Name
	if info, err := endpoint.Clientset.Discovery().ServerVersion(); err != nil {
		s.add("Connection", Warn, endpoint.Config.Host+" does not tell its version: "+err.Error(), "")
	} else {
		s.add("Connection", Pass, "Kubernetes "+info.GitVersion+" at "+endpoint.Config.Host, "")
	}
}

// commands checks the rights for each command. A missing right is only a warning, since a viewer need not be able to drain.
func (s *Section) commands(ctx context.Context, endpoint *connect.Endpoint, needs []connect.Need) {
	for _, need := range needs {
		name := "Command " + need.Command
		switch missing, err := endpoint.Rights.Missing(ctx, need.Rights); {
		case err != nil:
			s.add(name, Fail, err.Error(), "")
		case len(missing) > 0:
			s.add(name, Warn, "you may not "+access.Describe(missing), "ask for the ClusterRole "+need.Role+" from config/rbac/plugin")
		default:
			s.add(name, Pass, "allowed", "")
		}
	}
}

func (s *Section) managerRights(err error) { s.managerMay("Manager's rights", err) }

// managerMay reports the result of one of the checks that a manager makes at its start.
func (s *Section) managerMay(name string, err error) {
	if mistake, found := errors.AsType[*preflight.Mistake](err); found {
		s.add(name, Fail, mistake.Cause, mistake.Fix)
	} else if err != nil {
		s.add(name, Fail, err.Error(), "")
	} else {
		s.add(name, Pass, "a manager would start with these credentials", "")
	}
}
