package simulator

import (
	"errors"
	"net/http"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// relistAfterOutage hides from client-go that a connection was refused, after which it would resume its
// watches. It lists again instead. That stands in for the restart that real controllers get after a restore of etcd.
type relistAfterOutage struct{ next http.RoundTripper }

func (r relistAfterOutage) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if utilnet.IsConnectionRefused(err) {
		err = errors.New(err.Error())
	}
	return response, err
}
