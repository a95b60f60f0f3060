package rearview

import (
	"context"
	"io"
	"iter"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"rearview.local/rearview/rearviewpb"
)

// With every batch acknowledged, the server gets this long to end the call before it is canceled.
const farewellTimeout = time.Second

// WriteStream writes the batches that source yields, and yields an acknowledgement for each, in
// order, once it is on disk. Nothing is sent until you range over the result. If the connection
// breaks, the unacknowledged batches are sent again under the same idempotency keys.
//
// An error is the last thing that it yields. One from the source is passed on as it is, after the
// batches before it are acknowledged. Any other is an [*Error], whose Unacknowledged holds what to
// send again. Leaving the loop abandons the stream: batches drawn ahead may or may not be stored.
//
// The context covers the whole stream, and the write timeout each wait for an acknowledgement.
//
// The source runs in another goroutine, at most 8 batches ahead of the loop, and may reuse a batch
// once it has yielded it. If the stream ends while the source is blocked, the loop ends without it,
// and the batch that it yields next is neither sent nor reported. So a source that can block should
// also wait on a context that you cancel after the loop.
func (c *Client) WriteStream(
	ctx context.Context, source iter.Seq2[*rearviewpb.WriteRequest, error], opts ...grpc.CallOption,
) iter.Seq2[*rearviewpb.WriteResponse, error] {
	return func(yield func(*rearviewpb.WriteResponse, error) bool) {
		if failure := c.conn.interruption(ctx); failure != nil {
			yield(nil, failure)
			return
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		w := &batchWriter{client: c, opts: opts, cancel: cancel, backlog: newBacklog(ctx, source, c.namespace)}
		w.tasks.Go(func() {
			select {
			case <-c.conn.closed:
				cancel(ErrClosed)
			case <-ctx.Done():
			}
		})
		consumerLeft, failure := w.run(ctx, yield)
		if err := w.outcome(failure); err != nil && !consumerLeft {
			yield(nil, err)
		}
	}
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

// A batchWriter is one run of WriteStream, over as many gRPC calls as it takes. It receives on the
// consumer's goroutine, and only when an acknowledgement is owed, so neither a slow consumer nor a
// slow source counts against the server.
type batchWriter struct {
	client  *Client
	opts    []grpc.CallOption
	backlog *backlog
	cancel  context.CancelCauseFunc
	tasks   sync.WaitGroup

	stream rearviewpb.MemoryService_WriteStreamClient // nil between calls
	hangUp context.CancelFunc                         // ends stream and its sender
	unsent chan int                                   // gives the first batch that it did not send
}

// run yields acknowledgements until there are no more to be had.
func (w *batchWriter) run(ctx context.Context, yield func(*rearviewpb.WriteResponse, error) bool) (consumerLeft bool, failure *Error) {
	for number := 0; ; number++ {
		batch, ok := w.backlog.await(ctx, number)
		if !ok {
			return false, w.client.conn.interruption(ctx)
		}
		if batch == nil {
			w.awaitFarewell()
			return false, nil
		}
		ack, failure := w.receive(ctx, number, batch.GetNamespace())
		if failure != nil {
			return false, failure
		}
		w.backlog.acknowledge()
		if !yield(ack, nil) {
			return true, nil
		}
		w.backlog.makeRoom()
	}
}

// receive waits for the acknowledgement of the oldest batch, and opens calls as it needs them.
func (w *batchWriter) receive(ctx context.Context, number int, namespace string) (*rearviewpb.WriteResponse, *Error) {
	retries := retrier{client: w.client, deadline: time.Now().Add(w.client.writeTimeout)}
	timer := time.AfterFunc(w.client.writeTimeout, func() { w.cancel(errTimedOut) })
	defer timer.Stop()
	for {
		ack, err := w.try(ctx, number, namespace)
		if err == nil {
			w.client.conn.hasAnswered.Store(true)
			return ack, nil
		}
		if err == io.EOF {
			return nil, &Error{Code: codes.Internal, Message: "The server ended the stream before it had acknowledged every batch."}
		}
		if failure := retries.wait(ctx, w.client.conn.diagnose(ctx, err)); failure != nil {
			return nil, failure
		}
	}
}

func (w *batchWriter) try(ctx context.Context, number int, namespace string) (*rearviewpb.WriteResponse, error) {
	wasOpen := w.stream != nil
	if !wasOpen {
		ctx, cancel := context.WithCancel(withNamespaceHeader(ctx, namespace))
		stream, err := w.client.memory.WriteStream(ctx, w.opts...)
		if err != nil {
			cancel()
			return nil, err
		}
		unsent := make(chan int, 1)
		w.stream, w.hangUp, w.unsent = stream, cancel, unsent
		w.tasks.Go(func() { unsent <- w.send(ctx, stream, number) })
	}
	ack, err := w.stream.Recv()
	if err != nil {
		w.hangUp()
		w.stream = nil
		if wasOpen && <-w.unsent == number {
			// The call ended with nothing owed, so nothing has failed.
			return w.try(ctx, number, namespace)
		}
	}
	return ack, err
}

// send sends the batches from number on, and returns the number of the first that it did not. It
// leaves errors to Recv, which learns of them too.
func (w *batchWriter) send(ctx context.Context, stream rearviewpb.MemoryService_WriteStreamClient, number int) int {
	for ; ; number++ {
		batch, ok := w.backlog.await(ctx, number)
		if !ok {
			return number
		}
		if batch == nil {
			_ = stream.CloseSend()
			return number
		}
		if stream.Send(batch) != nil {
			return number
		}
	}
}

// awaitFarewell lets the call end as OK in the logs of the server and of proxies.
func (w *batchWriter) awaitFarewell() {
	if w.stream != nil {
		timer := time.AfterFunc(farewellTimeout, w.hangUp)
		defer timer.Stop()
		_, _ = w.stream.Recv()
	}
}

// outcome stops all work, and returns the error of the whole stream.
func (w *batchWriter) outcome(failure *Error) error {
	w.cancel(nil)
	w.tasks.Wait()
	left, end := w.backlog.abandon()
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
