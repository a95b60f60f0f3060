package rearview

import (
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"rearview.local/rearview/rearviewpb"
)

// A BatchWriter is one stream of writes, which runs while you range over Acks. It is single-use.
type BatchWriter struct {
	client *Client
	ctx    context.Context
	source iter.Seq2[*rearviewpb.WriteRequest, error]
	opts   []grpc.CallOption

	used           atomic.Bool
	unacknowledged atomic.Pointer[[]*rearviewpb.WriteRequest] // nil until the stream has ended
}

// WriteStream returns a writer of the batches that source yields. Nothing is drawn or sent until
// you range over [BatchWriter.Acks], and there is nothing to close. If the connection breaks, the
// unacknowledged batches are sent again under the same idempotency keys.
//
// The context covers the whole stream, and the write timeout each wait for an acknowledgement.
//
// The source runs in another goroutine, at most 8 batches ahead of the loop, and may reuse a batch
// once it has yielded it. If the stream ends while the source is blocked, the loop ends without it,
// and the batch that it yields next is neither sent nor reported. So a source that can block should
// also wait on a context that you cancel after the loop.
func (c *Client) WriteStream(
	ctx context.Context, source iter.Seq2[*rearviewpb.WriteRequest, error], opts ...grpc.CallOption,
) *BatchWriter {
	return &BatchWriter{client: c, ctx: ctx, source: source, opts: opts}
}

// Acks writes the batches, and yields an acknowledgement for each, in order, once it is on disk.
//
// An error is the last thing that it yields. One from the source is passed on as it is, after the
// batches before it are acknowledged. Any other is an [*Error], whose Unacknowledged holds what to
// send again. Leaving the loop ends the stream: see [BatchWriter.Unacknowledged].
//
// Only the first loop writes, as another would restart the source and store copies. Any other
// yields just an [*Error] whose Code is FailedPrecondition.
func (w *BatchWriter) Acks() iter.Seq2[*rearviewpb.WriteResponse, error] {
	return func(yield func(*rearviewpb.WriteResponse, error) bool) {
		if w.used.Swap(true) {
			yield(nil, &Error{
				Code: codes.FailedPrecondition,
				Message: "A BatchWriter is single-use, and its Acks has been ranged over already. " +
					"To go on, call WriteStream with its Unacknowledged batches and the rest of the source.",
			})
		} else if err := w.write(yield); err != nil {
			yield(nil, err)
		}
	}
}

// Unacknowledged returns the batches that were drawn from the source, and for which Acks yielded no
// acknowledgement. They may or may not be stored. They are in order, with their namespaces and
// idempotency keys filled in, so sending them again stores no copies.
//
// Call it after the loop over Acks, from any goroutine. It returns nil until the stream has ended.
func (w *BatchWriter) Unacknowledged() []*rearviewpb.WriteRequest {
	if left := w.unacknowledged.Load(); left != nil {
		return slices.Clone(*left)
	}
	return nil
}

// write runs the stream, and returns the error that is still to be yielded, if any.
func (w *BatchWriter) write(yield func(*rearviewpb.WriteResponse, error) bool) (err error) {
	c := w.client
	if failure := c.conn.interruption(w.ctx); failure != nil {
		return failure
	}
	ctx, cancel := context.WithCancelCause(w.ctx)
	s := &writeSession{client: c, opts: w.opts, cancel: cancel, backlog: newBacklog(ctx, w.source, c.namespace)}
	s.tasks.Go(func() {
		select {
		case <-c.conn.closed:
			cancel(ErrClosed)
		case <-ctx.Done():
		}
	})
	var failure *Error
	consumerLeft := true
	// Deferred, as the body of the loop may panic.
	defer func() {
		left, end := s.stop()
		w.unacknowledged.Store(&left)
		if end.panicked != nil {
			panic(end.panicked)
		}
		if !consumerLeft {
			err = streamError(failure, end, w.Unacknowledged())
		}
	}()
	consumerLeft, failure = s.run(ctx, yield)
	return nil
}

// streamError returns the error of a whole stream, if it has one.
func streamError(failure *Error, end sourceEnd, left []*rearviewpb.WriteRequest) error {
	if failure == nil {
		if end.refusal == nil {
			return end.err
		}
		failure = end.refusal
	}
	if len(left) > 0 {
		failure.Unacknowledged, failure.IdempotencyKey = left, left[0].GetIdempotencyKey()
	}
	return failure
}

// Batches is a source for [Client.WriteStream], of batches that are already in memory.
func Batches(batches ...*rearviewpb.WriteRequest) iter.Seq2[*rearviewpb.WriteRequest, error] {
	return func(yield func(*rearviewpb.WriteRequest, error) bool) {
		for _, batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
	}
}
