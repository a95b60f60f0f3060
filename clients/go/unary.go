package rearview

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// call makes a unary call, with its retries. The timeout is for a context that has no deadline.
func call[Req proto.Message, Resp any](
	ctx context.Context,
	c *Client,
	rpc func(context.Context, Req, ...grpc.CallOption) (*Resp, error),
	req Req,
	timeout time.Duration,
	opts []grpc.CallOption,
) (*Resp, error) {
	req, failure := prepare(req, c.namespace)
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	ctx = withNamespaceHeader(ctx, getText(req, namespaceField))
	retries := retrier{client: c}
	for failure == nil {
		resp, err := rpc(ctx, req, opts...)
		if err == nil {
			c.conn.hasAnswered.Store(true)
			return resp, nil
		}
		failure = retries.wait(ctx, c.conn.diagnose(ctx, err))
	}
	failure.IdempotencyKey = getText(req, keyField)
	return nil, failure
}

func (c *Client) readTimeout(waitsOnJobOrModel bool) time.Duration {
	if waitsOnJobOrModel {
		return c.writeTimeout
	}
	return c.timeout
}
