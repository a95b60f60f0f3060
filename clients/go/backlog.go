package rearview

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"rearview.local/rearview/rearviewpb"
)

const (
	maxBatchesAhead = 8
	// A source that is at work gets this long to return. One that is blocked cannot be made to.
	sourceGrace = 250 * time.Millisecond
)

var errSourceExited = errors.New("rearview: the source of batches called runtime.Goexit")

// A backlog draws batches from a source, and holds them until they are acknowledged. Batches are
// numbered from 0 in the order in which they were drawn.
type backlog struct {
	room     chan struct{} // a token for each further batch that may be drawn
	finished chan struct{} // closed when the source has returned

	mu           sync.Mutex
	changed      chan struct{} // closed and replaced when batches or end changes
	batches      []*rearviewpb.WriteRequest
	acknowledged int        // the number of batches[0]
	end          *sourceEnd // nil while more may come
	abandoned    bool
}

// A sourceEnd says why no more batches come. It is zero if the source ran out.
type sourceEnd struct {
	err        error
	panicked   any
	refusal    *Error
	unsendable *rearviewpb.WriteRequest // the batch that was refused
}

// newBacklog draws from source, in a goroutine, until ctx is done.
func newBacklog(ctx context.Context, source iter.Seq2[*rearviewpb.WriteRequest, error], namespace string) *backlog {
	b := &backlog{
		room:     make(chan struct{}, maxBatchesAhead),
		finished: make(chan struct{}),
		changed:  make(chan struct{}),
	}
	// The first batch is drawn without a token.
	for range maxBatchesAhead - 1 {
		b.makeRoom()
	}
	go func() {
		defer close(b.finished)
		end := sourceEnd{err: errSourceExited}
		defer func() {
			end.panicked = recover()
			b.update(func() {
				if b.end = &end; b.abandoned && end.panicked != nil {
					panic(end.panicked) // Nobody is left to hand it to.
				}
			})
		}()
		end = b.draw(ctx, source, namespace)
	}()
	return b
}

func (b *backlog) draw(ctx context.Context, source iter.Seq2[*rearviewpb.WriteRequest, error], namespace string) sourceEnd {
	for batch, err := range source {
		if err != nil {
			return sourceEnd{err: err}
		}
		batch, refusal := prepare(batch, namespace)
		if refusal != nil {
			return sourceEnd{refusal: refusal, unsendable: batch}
		}
		// A source may refill its buffers for the next batch. A clone copies no text.
		batch = proto.CloneOf(batch)
		b.update(func() { b.batches = append(b.batches, batch) })
		select {
		case <-b.room:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			break
		}
	}
	return sourceEnd{}
}

func (b *backlog) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	close(b.changed)
	b.changed = make(chan struct{})
}

// await returns a batch once it is drawn, or nil if the source has ended without it. It reports
// false if ctx is done first.
func (b *backlog) await(ctx context.Context, number int) (batch *rearviewpb.WriteRequest, ok bool) {
	for {
		b.mu.Lock()
		if i := number - b.acknowledged; 0 <= i && i < len(b.batches) {
			batch = b.batches[i]
		}
		ended, changed := b.end != nil, b.changed
		b.mu.Unlock()
		// Looked at last, as a source that ctx has stopped must not seem to have run out.
		if ctx.Err() != nil {
			return nil, false
		}
		if batch != nil || ended {
			return batch, true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// acknowledge forgets the oldest batch.
func (b *backlog) acknowledge() {
	b.update(func() {
		b.batches = slices.Delete(b.batches, 0, 1)
		b.acknowledged++
	})
}

// makeRoom lets one more batch be drawn.
func (b *backlog) makeRoom() { b.room <- struct{}{} }

// abandon returns the batches that are left, and how the source ended, if it has. The
// context of newBacklog must be done.
func (b *backlog) abandon() (left []*rearviewpb.WriteRequest, end sourceEnd) {
	select {
	case <-b.finished:
	case <-time.After(sourceGrace):
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.abandoned = true
	if b.end != nil {
		end = *b.end
	}
	left = slices.Clone(b.batches)
	if end.unsendable != nil {
		left = append(left, end.unsendable)
	}
	return left, end
}
