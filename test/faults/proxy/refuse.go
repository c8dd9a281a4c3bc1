package proxy

import (
	"context"
	"crypto/tls"
	"net"
)

// Refuse ends every connection and refuses new ones until Accept, as a server does that is down.
// Clients tell that apart from a request that fails.
func (p *Proxy) Refuse() {
	_ = p.listener.Close()
	p.server.CloseClientConnections()
}

// Accept listens again, at the same address. It must not be called at the same time as Refuse or Hang.
func (p *Proxy) Accept(ctx context.Context) error {
	reopened, err := new(net.ListenConfig).Listen(ctx, "tcp", p.listener.Addr().String())
	if err != nil {
		return err
	}
	p.listener = &listener{Listener: reopened}
	secured := tls.NewListener(p.listener, p.server.TLS)
	go func() { _ = p.server.Config.Serve(secured) }() // Close ends it.
	return nil
}
