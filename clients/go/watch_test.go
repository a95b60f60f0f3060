package rearview_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"rearview.local/rearview"
	"rearview.local/rearview/rearviewpb"
)

func change(revision int64, index int32, resumeRevision int64) *rearviewpb.Change {
	return &rearviewpb.Change{Revision: revision, Index: index, ResumeRevision: resumeRevision}
}

func upTo(revision int64, changes ...*rearviewpb.Change) *rearviewpb.WatchResponse {
	return &rearviewpb.WatchResponse{Revision: revision, Changes: changes}
}

// feed confirms a watch, which starts at revision 4 unless it says otherwise, and sends messages.
func feed(then handler, messages ...*rearviewpb.WatchResponse) handler {
	return func(call int, stream grpc.ServerStream) error {
		start := upTo(4)
		if req := receive[rearviewpb.WatchRequest](stream); req.AfterRevision != nil {
			start = upTo(*req.AfterRevision)
		}
		for _, message := range append([]*rearviewpb.WatchResponse{start}, messages...) {
			if err := stream.SendMsg(message); err != nil {
				return err
			}
		}
		return then(call, stream)
	}
}

func watch(t *testing.T, client *rearview.Client) *rearview.Watcher {
	t.Helper()
	watcher, err := client.Watch(t.Context(), nil)
	must(t, err)
	return watcher
}

// next describes the next change, and the watcher's revision after it.
func next(t *testing.T, watcher *rearview.Watcher) string {
	t.Helper()
	for change, err := range watcher.Changes() {
		must(t, err)
		return fmt.Sprintf("%d.%d at %d", change.Revision, change.Index, watcher.Revision())
	}
	return "the end"
}

func TestWatchResumesInTheMiddleOfARevision(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var resumed *rearviewpb.WatchRequest
		client, _ := serve(t, inTurn(
			feed(failWith(refusal(codes.Unavailable, "SERVER_STOPPING")), upTo(7, change(5, 0, 5), change(8, 0, 7), change(8, 1, 7))),
			feed(failWith(nil), upTo(7, change(8, 0, 7))),
			func(call int, stream grpc.ServerStream) error {
				resumed = receive[rearviewpb.WatchRequest](stream)
				_ = stream.SendMsg(upTo(7))
				_ = stream.SendMsg(upTo(9, change(8, 0, 7), change(8, 1, 7), change(8, 2, 8)))
				return hang(call, stream)
			},
		))
		req := &rearviewpb.WatchRequest{Kinds: []rearviewpb.Kind{rearviewpb.Kind_KIND_FACT}}
		watcher, err := client.Watch(t.Context(), req)
		must(t, err)
		wantEqual(t, "start", watcher.Revision(), 4)
		for _, want := range []string{"5.0 at 5", "8.0 at 7", "8.1 at 7", "8.2 at 9"} {
			wantEqual(t, "change", next(t, watcher), want)
		}
		wantEqual(t, "resumed after", resumed.GetAfterRevision(), 7)
		wantItems(t, "resumed kinds", resumed.Kinds, rearviewpb.Kind_KIND_FACT)
		wantEqual(t, "the caller's AfterRevision", req.AfterRevision, nil)
	})
}

func TestAQuietWatchHasNoDeadlineAndMovesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := serve(t, feed(hang, upTo(6)), rearview.WithTimeout(time.Second))
		watcher := watch(t, client)
		time.AfterFunc(time.Minute, watcher.Close)
		wantEqual(t, "change", next(t, watcher), "the end")
		wantEqual(t, "revision", watcher.Revision(), 6)
		wantEqual(t, "calls", len(server.seen()), 1)
	})
}

func TestWatchOutlastsALongOutageAndASilentServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := serve(t, inTurn(feed(hang), hang, feed(hang, upTo(5, change(5, 0, 5)))))
		watcher := watch(t, client)
		server.kill()
		time.AfterFunc(10*time.Minute, server.start)
		wantEqual(t, "change", next(t, watcher), "5.0 at 5")
	})
}

func TestWatchGivesUpAtARetryTimeoutThatIsSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := serve(t, feed(hang), rearview.WithRetryTimeout(time.Minute))
		watcher, start := watch(t, client), time.Now()
		server.kill()
		_, err := collect(watcher.Changes())
		wantError(t, err, rearview.ErrUnavailable)
		wantBetween(t, "wait", time.Since(start), 59*time.Second, time.Minute)
	})
}

func TestWatchFailsIfItCannotStart(t *testing.T) {
	for want, handle := range map[error]handler{
		rearview.ErrOutOfRange:   failWith(refusal(codes.OutOfRange, "REVISION_TOO_OLD")),
		rearview.ErrUnavailable:  failWith(errAway),
		context.DeadlineExceeded: hang,
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := serve(t, handle)
			_, err := client.Watch(t.Context(), nil)
			wantError(t, err, want)
		})
	}
}

func TestAnErrorEndsAWatchForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := serve(t, feed(failWith(refusal(codes.OutOfRange, "REVISION_TOO_OLD"))))
		watcher := watch(t, client)
		for range 2 {
			_, err := collect(watcher.Changes())
			wantError(t, err, rearview.ErrOutOfRange)
		}
		wantEqual(t, "calls", len(server.seen()), 1)
	})
}

func TestAWatchEndsWithItsContextOrItsClient(t *testing.T) {
	for _, want := range []error{context.Canceled, rearview.ErrClosed} {
		for _, handle := range []handler{feed(hang), inTurn(feed(failWith(errAway)), failWith(errAway))} {
			synctest.Test(t, func(t *testing.T) {
				client, _ := serve(t, handle)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				watcher, err := client.Watch(ctx, nil)
				must(t, err)
				if want == context.Canceled {
					time.AfterFunc(time.Second, cancel)
				} else {
					time.AfterFunc(time.Second, func() { client.Close() })
				}
				_, err = collect(watcher.Changes())
				wantError(t, err, want)
			})
		}
	}
}
