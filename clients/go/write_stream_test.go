package rearview_test

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"rearview.local/rearview"
	"rearview.local/rearview/rearviewpb"
)

type source = iter.Seq2[*rearviewpb.WriteRequest, error]

// acknowledge answers up to count batches, each with its text and its key, and then fails with end.
func acknowledge(count int, end error) handler {
	return func(_ int, stream grpc.ServerStream) error {
		for range count {
			batch := receive[rearviewpb.WriteRequest](stream)
			if batch == nil {
				return nil
			}
			result := &rearviewpb.WriteResult{Id: batch.Memories[0].Text, Reason: batch.IdempotencyKey}
			if err := stream.SendMsg(&rearviewpb.WriteResponse{Results: []*rearviewpb.WriteResult{result}}); err != nil {
				return err
			}
		}
		return end
	}
}

var acknowledgeAll = acknowledge(1000, nil)

// numbered yields "0", "1" and so on in one reused batch, and then calls last, if there is one.
func numbered(count int, last source) source {
	return func(yield func(*rearviewpb.WriteRequest, error) bool) {
		batch := batchOf("")
		for i := range count {
			batch.Memories[0].Text = strconv.Itoa(i)
			if !yield(batch, nil) {
				return
			}
		}
		if last != nil {
			last(yield)
		}
	}
}

func acknowledged(acks iter.Seq2[*rearviewpb.WriteResponse, error]) (texts []string, err error) {
	all, err := collect(acks)
	for _, ack := range all {
		texts = append(texts, ack.Results[0].Id)
	}
	return texts, err
}

func unacknowledged(e *rearview.Error) []string { return textsOf(e.Unacknowledged) }

func textsOf(batches []*rearviewpb.WriteRequest) (texts []string) {
	for _, batch := range batches {
		texts = append(texts, batch.Memories[0].Text)
	}
	return texts
}

func TestWriteStreamAcknowledgesInOrderAndEndsTheCallCleanly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ending error
		client, server := serve(t, func(call int, stream grpc.ServerStream) error {
			err := acknowledgeAll(call, stream)
			time.Sleep(time.Millisecond)
			ending = stream.Context().Err()
			return err
		})
		first := batchOf("a")
		first.Namespace = "bob"
		texts, err := acknowledged(client.WriteStream(t.Context(), rearview.Batches(first, batchOf("b"))).Acks())
		must(t, err)
		time.Sleep(time.Second)
		synctest.Wait()
		must(t, ending)
		wantItems(t, "acknowledged", texts, "a", "b")
		wantItems(t, "header", server.last().headers["x-rearview-namespace"], "bob")
		wantEqual(t, "the caller's key", first.IdempotencyKey, "")
	})
}

func TestWriteStreamOfNothingMakesNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := serve(t, acknowledgeAll)
		texts, err := acknowledged(client.WriteStream(t.Context(), rearview.Batches()).Acks())
		must(t, err)
		wantItems(t, "acknowledged", texts)
		wantEqual(t, "calls", len(server.seen()), 0)
	})
}

func TestASlowConsumerHoldsBackTheSourceAndIsNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := serve(t, acknowledgeAll, rearview.WithTimeout(time.Second))
		var drawn atomic.Int32
		returned := false
		endless := func(yield func(*rearviewpb.WriteRequest, error) bool) {
			for drawn.Add(1); yield(batchOf("a"), nil); drawn.Add(1) {
			}
			returned = true
		}
		var dealtWith int32
		for _, err := range client.WriteStream(t.Context(), endless).Acks() {
			must(t, err)
			time.Sleep(5 * time.Second)
			wantEqual(t, "drawn", drawn.Load(), dealtWith+8)
			if dealtWith++; dealtWith == 12 {
				break
			}
		}
		wantEqual(t, "the source has returned", returned, true)
	})
}

func TestASlowSourceMayWaitForEachAcknowledgement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := serve(t, acknowledgeAll, rearview.WithTimeout(time.Second))
		seen := make(chan struct{})
		lockstep := func(yield func(*rearviewpb.WriteRequest, error) bool) {
			for batch := range numbered(10, nil) {
				time.Sleep(5 * time.Second)
				if !yield(batch, nil) {
					return
				}
				<-seen
			}
		}
		count := 0
		for _, err := range client.WriteStream(t.Context(), lockstep).Acks() {
			must(t, err)
			count++
			seen <- struct{}{}
		}
		wantEqual(t, "acknowledged", count, 10)
	})
}

func TestABrokenStreamSendsTheRestAgainUnderTheSameKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lostKey string
		lose := func(_ int, stream grpc.ServerStream) error {
			lostKey = receive[rearviewpb.WriteRequest](stream).IdempotencyKey
			return errAway
		}
		// The retry timeout is enough only if it starts afresh after each acknowledgement.
		client, _ := serve(t, inTurn(lose, acknowledge(1, errAway)), rearview.WithRetryTimeout(60*time.Millisecond))
		acks, err := collect(client.WriteStream(t.Context(), numbered(20, nil)).Acks())
		must(t, err)
		wantEqual(t, "acknowledged", len(acks), 20)
		wantEqual(t, "first key", acks[0].Results[0].Reason, lostKey)
		for i, ack := range acks {
			wantEqual(t, "text", ack.Results[0].Id, strconv.Itoa(i))
		}
	})
}

func TestACallThatEndsWithNothingOwedIsNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := serve(t, acknowledge(1, nil), rearview.WithRetryTimeout(0))
		slow := func(yield func(*rearviewpb.WriteRequest, error) bool) {
			yield(batchOf("a"), nil)
			time.Sleep(time.Minute)
			yield(batchOf("b"), nil)
		}
		texts, err := acknowledged(client.WriteStream(t.Context(), slow).Acks())
		must(t, err)
		wantItems(t, "acknowledgements", texts, "a", "b")
	})
}

func TestWriteStreamOutlivesARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := serve(t, acknowledgeAll)
		count := 0
		for ack, err := range client.WriteStream(t.Context(), numbered(30, nil)).Acks() {
			must(t, err)
			wantEqual(t, "text", ack.Results[0].Id, strconv.Itoa(count))
			if count++; count == 3 {
				server.kill()
				time.AfterFunc(10*time.Second, server.start)
			}
		}
		wantEqual(t, "acknowledged", count, 30)
	})
}

func TestAFailedStreamReportsWhatIsUnacknowledged(t *testing.T) {
	thenHang := func(call int, stream grpc.ServerStream) error {
		_ = acknowledge(2, nil)(call, stream)
		return hang(call, stream)
	}
	for want, handle := range map[error]handler{
		rearview.ErrInvalidArgument: acknowledge(2, refusal(codes.InvalidArgument, "INVALID_FIELD")),
		rearview.ErrInternal:        acknowledge(2, nil),
		rearview.ErrUnavailable:     inTurn(acknowledge(2, errAway), failWith(errAway)),
		context.DeadlineExceeded:    thenHang,
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := serve(t, handle, rearview.WithTimeout(5*time.Second))
			var texts []string
			var failure error
			writer := client.WriteStream(t.Context(), numbered(5, nil))
			for ack, err := range writer.Acks() {
				synctest.Wait()
				if failure = err; err == nil {
					texts = append(texts, ack.Results[0].Id)
				}
			}
			e := wantError(t, failure, want)
			wantItems(t, "acknowledged", texts, "0", "1")
			wantItems(t, "unacknowledged", unacknowledged(e), "2", "3", "4")
			wantItems(t, "the writer's", writer.Unacknowledged(), e.Unacknowledged...)
			wantEqual(t, "key", e.IdempotencyKey, e.Unacknowledged[0].IdempotencyKey)
			wantEqual(t, "namespace", e.Unacknowledged[0].Namespace, "alice")
		})
	}
}

func TestABatchThatIsBeingDrawnAtAFailureIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := serve(t, failWith(refusal(codes.InvalidArgument, "INVALID_FIELD")))
		_, err := collect(client.WriteStream(t.Context(), numbered(1, func(yield func(*rearviewpb.WriteRequest, error) bool) {
			time.Sleep(100 * time.Millisecond)
			yield(batchOf("late"), nil)
		})).Acks())
		wantItems(t, "unacknowledged", unacknowledged(wantError(t, err, rearview.ErrInvalidArgument)), "0", "late")
	})
}

func TestTroubleInTheSourceComesAfterTheEarlierAcknowledgements(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := serve(t, acknowledgeAll)
		errRead := errors.New("cannot read")
		texts, err := acknowledged(client.WriteStream(t.Context(), numbered(2, func(yield func(*rearviewpb.WriteRequest, error) bool) {
			yield(nil, errRead)
		})).Acks())
		wantItems(t, "acknowledged", texts, "0", "1")
		wantEqual(t, "error", err, errRead)

		texts, err = acknowledged(client.WriteStream(t.Context(), numbered(2, rearview.Batches(batchOf("\xff"), batchOf("never")))).Acks())
		wantItems(t, "acknowledged", texts, "0", "1")
		wantInvalid(t, err, "memories[0].text")
		wantItems(t, "unacknowledged", unacknowledged(wantError(t, err, rearview.ErrInvalidArgument)), "\xff")

		count := 0
		defer func() {
			wantEqual(t, "panic", recover(), "boom")
			wantEqual(t, "acknowledged", count, 2)
		}()
		for range client.WriteStream(t.Context(), numbered(2, func(func(*rearviewpb.WriteRequest, error) bool) { panic("boom") })).Acks() {
			count++
		}
	})
}

func TestAStreamEndsThoughItsSourceIsBlocked(t *testing.T) {
	for _, want := range []error{context.Canceled, rearview.ErrClosed} {
		for _, handle := range []handler{acknowledgeAll, hang} {
			synctest.Test(t, func(t *testing.T) {
				client, _ := serve(t, handle)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if want == context.Canceled {
					time.AfterFunc(time.Second, cancel)
				} else {
					time.AfterFunc(time.Second, func() { client.Close() })
				}
				blocked := numbered(1, func(yield func(*rearviewpb.WriteRequest, error) bool) {
					<-t.Context().Done()
					if yield(batchOf("too late"), nil) {
						panic("the stream asked for more after its end")
					}
				})
				texts, err := acknowledged(client.WriteStream(ctx, blocked).Acks())
				wantItems(t, "batches", append(texts, unacknowledged(wantError(t, err, want))...), "0")
			})
		}
	}
}

func TestLeavingTheLoopEndsTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ended atomic.Bool
		client, _ := serve(t, func(call int, stream grpc.ServerStream) error {
			defer ended.Store(true)
			_ = acknowledge(1, nil)(call, stream)
			return hang(call, stream)
		})
		for range client.WriteStream(t.Context(), numbered(100, nil)).Acks() {
			break
		}
		synctest.Wait()
		wantEqual(t, "ended", ended.Load(), true)
	})
}

func TestLeavingTheLoopKeepsTheBatchesDrawnAheadUnderTheirKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sentKeys := make(chan string, 100)
		answerOne := func(_ int, stream grpc.ServerStream) error {
			receive[rearviewpb.WriteRequest](stream)
			err := stream.SendMsg(&rearviewpb.WriteResponse{})
			for {
				batch := receive[rearviewpb.WriteRequest](stream)
				if batch == nil {
					return err
				}
				sentKeys <- batch.IdempotencyKey
			}
		}
		client, _ := serve(t, inTurn(answerOne, acknowledgeAll))
		writer := client.WriteStream(t.Context(), numbered(100, nil))
		wantItems(t, "before the loop", writer.Unacknowledged())
		for range writer.Acks() {
			synctest.Wait()
			break
		}
		wantItems(t, "unacknowledged", textsOf(writer.Unacknowledged()), "1", "2", "3", "4", "5", "6", "7")

		again := client.WriteStream(t.Context(), rearview.Batches(writer.Unacknowledged()...))
		acks, err := collect(again.Acks())
		must(t, err)
		wantEqual(t, "acknowledged", len(acks), 7)
		for _, ack := range acks {
			wantEqual(t, "key", ack.Results[0].Reason, <-sentKeys)
		}
		wantItems(t, "after a whole stream", again.Unacknowledged())
	})
}

func TestAPanicInTheLoopKeepsTheBatchesDrawnAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := serve(t, acknowledgeAll)
		writer := client.WriteStream(t.Context(), numbered(3, nil))
		defer func() {
			wantEqual(t, "panic", recover(), "boom")
			wantItems(t, "unacknowledged", textsOf(writer.Unacknowledged()), "1", "2")
		}()
		for range writer.Acks() {
			synctest.Wait()
			panic("boom")
		}
	})
}

func TestOnlyTheFirstLoopWrites(t *testing.T) {
	for take, left := range map[int][]string{1: {"1", "2"}, 100: nil} {
		synctest.Test(t, func(t *testing.T) {
			client, server := serve(t, acknowledgeAll)
			var starts atomic.Int32
			writer := client.WriteStream(t.Context(), func(yield func(*rearviewpb.WriteRequest, error) bool) {
				starts.Add(1)
				numbered(3, nil)(yield)
			})
			wantRefusal := func(acks iter.Seq2[*rearviewpb.WriteResponse, error]) {
				texts, err := acknowledged(acks)
				wantItems(t, "acknowledged", texts)
				e := wantError(t, err, rearview.ErrFailedPrecondition)
				wantEqual(t, "says why", strings.Contains(e.Message, "single-use"), true)
			}
			acks, count := writer.Acks(), 0
			for _, err := range acks {
				must(t, err)
				wantRefusal(writer.Acks())
				synctest.Wait()
				if count++; count == take {
					break
				}
			}
			wantRefusal(acks)
			wantRefusal(writer.Acks())
			synctest.Wait()
			wantEqual(t, "starts of the source", starts.Load(), 1)
			wantEqual(t, "calls", len(server.seen()), 1)
			wantItems(t, "unacknowledged", textsOf(writer.Unacknowledged()), left...)
		})
	}
}
