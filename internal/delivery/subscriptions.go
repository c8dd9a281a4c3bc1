package delivery

import (
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/delivery/agentstate"
	"github.com/evacuator/evacuator/internal/delivery/wire"
)

// maxPerCluster leaves room for the streams of vanished agents, which last until a ping fails.
const maxPerCluster = 8

// subscriptions passes signals and agents' messages to the streams. No method waits for a stream.
type subscriptions struct {
	// mu also guards each subscription's inbox.
	mu        sync.Mutex
	byCluster map[string][]*subscription
}

type subscription struct {
	cluster string
	// connection is the agent's address.
	connection string
	// woken holds at most one signal, however much has happened.
	woken chan struct{}
	inbox inbox
}

// inbox is what the agent has published since its stream last looked.
type inbox struct {
	resync  *wire.Resync
	orphans map[types.UID]agentstate.Orphan
}

func newSubscriptions() *subscriptions {
	return &subscriptions{byCluster: map[string][]*subscription{}}
}

func (s *subscriptions) add(cluster, connection string) (*subscription, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byCluster[cluster]) >= maxPerCluster {
		return nil, status.Errorf(codes.ResourceExhausted, "cluster %s has %d subscriptions, which is the limit; stop its spare agents", cluster, maxPerCluster)
	}
	added := &subscription{cluster: cluster, connection: connection, woken: make(chan struct{}, 1)}
	s.byCluster[cluster] = append(s.byCluster[cluster], added)
	return added, nil
}

func (s *subscriptions) remove(gone *subscription) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byCluster[gone.cluster] = slices.DeleteFunc(s.byCluster[gone.cluster], func(other *subscription) bool { return other == gone })
	if len(s.byCluster[gone.cluster]) == 0 {
		delete(s.byCluster, gone.cluster)
	}
}

func (s *subscriptions) wake(cluster string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range s.byCluster[cluster] {
		each.wake()
	}
}

// post changes the inbox of the cluster's subscription on this connection. A Publish call names no
// subscription, so if none is on that connection, all of the cluster's inboxes are changed. It returns
// false if the cluster has no subscription.
func (s *subscriptions) post(cluster, connection string, change func(*inbox)) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.byCluster[cluster]
	matched := slices.ContainsFunc(all, func(each *subscription) bool { return each.connection == connection })
	for _, each := range all {
		if !matched || each.connection == connection {
			change(&each.inbox)
			each.wake()
		}
	}
	return len(all) > 0
}

func (s *subscriptions) collect(from *subscription) inbox {
	s.mu.Lock()
	defer s.mu.Unlock()
	collected := from.inbox
	from.inbox = inbox{}
	return collected
}

func (s *subscription) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

func (i *inbox) addOrphan(report *wire.Report) {
	if i.orphans == nil {
		i.orphans = map[types.UID]agentstate.Orphan{}
	}
	if len(i.orphans) < wire.MaxWorks {
		i.orphans[report.UID] = agentstate.Orphan{Name: report.Name, Deleting: report.Deleting}
	}
}
