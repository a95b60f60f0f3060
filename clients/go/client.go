package rearview

import (
	"fmt"
	"time"

	"google.golang.org/grpc"

	"rearview.local/rearview/rearviewpb"
)

// A Client calls a Rearview server. It is safe for concurrent use, so make one for each process.
//
// A call is limited by its context's deadline or, if there is none, by the client's timeout. The
// comments on [rearviewpb.MemoryServiceClient] and [rearviewpb.AdminServiceClient] describe each
// call in full.
type Client struct {
	conn         *connection
	memory       rearviewpb.MemoryServiceClient
	admin        rearviewpb.AdminServiceClient
	namespace    string
	timeout      time.Duration
	writeTimeout time.Duration
	retryTimeout *time.Duration // nil for the default
}

// NewClient checks the options and returns a client, which connects on its first call.
func NewClient(opts ...Option) (*Client, error) {
	s, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	conn, err := newConnection(s)
	if err != nil {
		return nil, err
	}
	return &Client{
		conn:         conn,
		memory:       rearviewpb.NewMemoryServiceClient(conn.channel),
		admin:        rearviewpb.NewAdminServiceClient(conn.channel),
		namespace:    s.namespace,
		timeout:      s.timeout,
		writeTimeout: s.writeTimeout,
		retryTimeout: s.retryTimeout,
	}, nil
}

// ForNamespace returns a view of the client for another namespace, cheap enough to make for each
// request. It shares the client's connection, so do not close it: that closes the client too.
//
// An empty name, such as a missing user id, never falls back to the client's namespace. The view
// then refuses every request that names none. [Client.DeleteNamespace] never takes a view's name.
func (c *Client) ForNamespace(name string) *Client {
	view := *c
	view.namespace = name
	return &view
}

// Namespace returns the namespace of requests that name none, or "" if they are refused.
// [Client.DeleteNamespace] never takes it.
func (c *Client) Namespace() string { return c.namespace }

// Conn returns the client's connection, for the generated stubs. Calls made on it have the
// client's TLS and API key, but no default deadline, namespace, retries or typed errors.
func (c *Client) Conn() grpc.ClientConnInterface { return c.conn.channel }

// Close closes the connection. Calls and streams, open or later, fail with [ErrClosed].
// Closing again does nothing.
func (c *Client) Close() error { return c.conn.close() }

// String gives the address and the namespace.
func (c *Client) String() string {
	return fmt.Sprintf("rearview.Client(%s, namespace %q)", c.conn.address, c.namespace)
}
