package rearview

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
)

const (
	// A server that has never answered is most likely not there. One that has may be restarting.
	retryTimeoutBeforeContact = 2 * time.Second
	retryTimeoutAfterContact  = 30 * time.Second

	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
	forever      = time.Duration(math.MaxInt64)
)

// A retrier paces the tries of one call, and says when they end.
type retrier struct {
	client       *Client
	deadline     time.Time // besides the context's; zero for none
	patient      bool      // only a retry timeout that the user set ends the tries
	firstFailure time.Time
	pause        time.Duration
}

// wait returns nil when it is time to try again after failure, or else the error to give up with.
func (r *retrier) wait(ctx context.Context, failure *Error) *Error {
	if !isTransient(failure) {
		return failure
	}
	if r.firstFailure.IsZero() {
		r.firstFailure, r.pause = time.Now(), firstPause
	}
	// Jitter keeps a fleet from coming back all at once.
	pause := max(r.pause-rand.N(r.pause/2), requestedDelay(failure))
	r.pause = min(2*r.pause, longestPause)
	if pause >= r.timeLeft(ctx) {
		return failure
	}
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	case <-r.client.conn.closed:
	}
	return r.client.conn.interruption(ctx)
}

func (r *retrier) timeLeft(ctx context.Context) time.Duration {
	left := r.retryTimeout() - time.Since(r.firstFailure)
	if deadline, ok := ctx.Deadline(); ok {
		left = min(left, time.Until(deadline))
	}
	if !r.deadline.IsZero() {
		left = min(left, time.Until(r.deadline))
	}
	return left
}

func (r *retrier) retryTimeout() time.Duration {
	switch {
	case r.client.retryTimeout != nil:
		return *r.client.retryTimeout
	case r.patient:
		return forever
	case r.client.conn.hasAnswered.Load():
		return retryTimeoutAfterContact
	default:
		return retryTimeoutBeforeContact
	}
}

func isTransient(e *Error) bool {
	// Another try of a failing LLM may take a minute and cost tokens: the caller decides.
	return e.Code == codes.Unavailable && e.Reason != "LLM_UNAVAILABLE" ||
		e.Code == codes.ResourceExhausted && e.Reason == "OVERLOADED"
}

func requestedDelay(e *Error) time.Duration {
	for _, detail := range e.details {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return info.GetRetryDelay().AsDuration()
		}
	}
	return 0
}
