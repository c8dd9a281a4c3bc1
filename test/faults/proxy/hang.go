package proxy

import (
	"net"
	"sync/atomic"
)

// Hang makes the open connections drop all data, pings included, without closing them. A firewall that
// has lost its connection table does the same. New connections work.
func (p *Proxy) Hang() { p.listener.hangs.Add(1) }

type listener struct {
	net.Listener
	hangs atomic.Int64
}

func (l *listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	before := l.hangs.Load()
	return &conn{Conn: accepted, hung: func() bool { return l.hangs.Load() > before }}, nil
}

type conn struct {
	net.Conn
	hung func() bool
}

func (c *conn) Read(b []byte) (int, error) {
	for {
		n, err := c.Conn.Read(b)
		if !c.hung() {
			return n, err
		}
		if err != nil {
			return 0, err
		}
	}
}

func (c *conn) Write(b []byte) (int, error) {
	if c.hung() {
		return len(b), nil
	}
	return c.Conn.Write(b)
}
