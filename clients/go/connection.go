package rearview

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// A connection is what a client shares with its views.
type connection struct {
	channel     *grpc.ClientConn
	address     string
	key         apiKey
	hasAnswered atomic.Bool
	closed      chan struct{}
	closeOnce   sync.Once
}

func newConnection(s *settings) (*connection, error) {
	target, err := parseAddress(s.address)
	if err != nil {
		return nil, err
	}
	key, err := newAPIKey(s.apiKey)
	if err != nil {
		return nil, err
	}
	security := insecure.NewCredentials()
	if s.tls != nil {
		security = credentials.NewTLS(s.tls)
	}
	opts := []grpc.DialOption{
		grpc.WithTransportCredentials(security),
		grpc.WithPerRPCCredentials(key),
		// The limits are the server's to set.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt), grpc.MaxCallSendMsgSize(math.MaxInt)),
		// By default gRPC waits up to two minutes before it looks for a server that has come back.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{
				BaseDelay:  100 * time.Millisecond,
				Multiplier: 1.6,
				Jitter:     0.2,
				MaxDelay:   500 * time.Millisecond,
			},
			MinConnectTimeout: 4 * time.Second,
		}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second, Timeout: 20 * time.Second}),
	}
	if isThisMachine(target) {
		// A proxy's loopback is not ours.
		opts = append(opts, grpc.WithNoProxy())
	}
	channel, err := grpc.NewClient(target.String(), append(opts, s.dialOptions...)...)
	if err != nil {
		return nil, invalidBecause("address", "cannot be dialled with these options", err)
	}
	return &connection{channel: channel, address: s.address, key: key, closed: make(chan struct{})}, nil
}

func (c *connection) close() (err error) {
	c.closeOnce.Do(func() {
		// First, so that the calls that gRPC now cancels can tell why.
		close(c.closed)
		err = c.channel.Close()
	})
	return err
}

func (c *connection) isClosed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}
