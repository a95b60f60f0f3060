package rearview_test

import (
	"context"
	"errors"
	"iter"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/types/known/emptypb"

	"rearview.local/rearview"
	"rearview.local/rearview/rearviewpb"
)

// Tests that use a fakeServer run in a synctest bubble. Its clock is simulated, so they take no
// time, and it fails a test that leaves a goroutine behind.

const fakeAddress = "127.0.0.1:1"

// A handler serves a call of any method. Calls are numbered from 0.
type handler func(call int, stream grpc.ServerStream) error

// A fakeServer speaks real gRPC, in memory.
type fakeServer struct {
	handle handler

	mu       sync.Mutex
	server   *grpc.Server
	listener *bufconn.Listener
	calls    []seenCall
}

type seenCall struct {
	method  string
	headers metadata.MD
	at      time.Time
	timeout time.Duration // 0 for none
}

func serve(t *testing.T, handle handler, opts ...rearview.Option) (*rearview.Client, *fakeServer) {
	t.Helper()
	s := &fakeServer{handle: handle}
	s.start()
	t.Cleanup(s.kill)
	client, err := rearview.NewClient(append([]rearview.Option{
		rearview.WithAddress(fakeAddress),
		rearview.WithNamespace("alice"),
		rearview.WithAPIKey(""),
		rearview.WithDialOptions(grpc.WithContextDialer(s.dial)),
	}, opts...)...)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return client, s
}

func (s *fakeServer) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listener = bufconn.Listen(1 << 16)
	s.server = grpc.NewServer(grpc.UnknownServiceHandler(s.accept), grpc.MaxRecvMsgSize(1<<30))
	go s.server.Serve(s.listener)
}

func (s *fakeServer) kill() {
	s.mu.Lock()
	server, listener := s.server, s.listener
	s.mu.Unlock()
	listener.Close()
	server.Stop()
}

func (s *fakeServer) dial(ctx context.Context, _ string) (net.Conn, error) {
	s.mu.Lock()
	listener := s.listener
	s.mu.Unlock()
	return listener.DialContext(ctx)
}

func (s *fakeServer) accept(_ any, stream grpc.ServerStream) error {
	call := seenCall{at: time.Now()}
	call.method, _ = grpc.MethodFromServerStream(stream)
	call.headers, _ = metadata.FromIncomingContext(stream.Context())
	if deadline, ok := stream.Context().Deadline(); ok {
		call.timeout = time.Until(deadline)
	}
	s.mu.Lock()
	number := len(s.calls)
	s.calls = append(s.calls, call)
	s.mu.Unlock()
	return s.handle(number, stream)
}

func (s *fakeServer) seen() []seenCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *fakeServer) last() seenCall {
	calls := s.seen()
	return calls[len(calls)-1]
}

func succeed(_ int, stream grpc.ServerStream) error {
	if err := stream.RecvMsg(&emptypb.Empty{}); err != nil {
		return err
	}
	return stream.SendMsg(&emptypb.Empty{})
}

func hang(_ int, stream grpc.ServerStream) error {
	<-stream.Context().Done()
	return status.FromContextError(stream.Context().Err()).Err()
}

func failWith(err error) handler {
	return func(int, grpc.ServerStream) error { return err }
}

// inTurn has each handler serve one call, and the last serve the rest.
func inTurn(handlers ...handler) handler {
	return func(call int, stream grpc.ServerStream) error {
		return handlers[min(call, len(handlers)-1)](call, stream)
	}
}

// receive returns nil at the end of the stream.
func receive[M any](stream grpc.ServerStream) *M {
	message := new(M)
	if stream.RecvMsg(message) != nil {
		return nil
	}
	return message
}

func refusal(code codes.Code, reason string, details ...protoadapt.MessageV1) error {
	details = append(details, &errdetails.ErrorInfo{Domain: "rearview", Reason: reason})
	s, err := status.New(code, "refused").WithDetails(details...)
	if err != nil {
		panic(err)
	}
	return s.Err()
}

func batchOf(text string) *rearviewpb.WriteRequest {
	return &rearviewpb.WriteRequest{Memories: []*rearviewpb.Memory{{Text: text}}}
}

func collect[T any](items iter.Seq2[T, error]) (collected []T, err error) {
	for item, err := range items {
		if err != nil {
			return collected, err
		}
		collected = append(collected, item)
	}
	return collected, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantItems[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err, want error) *rearview.Error {
	t.Helper()
	var e *rearview.Error
	if !errors.As(err, &e) || !errors.Is(err, want) {
		t.Fatalf("got the error %v, want an *Error that is %v", err, want)
	}
	return e
}

func wantInvalid(t *testing.T, err error, field string) {
	t.Helper()
	e := wantError(t, err, rearview.ErrInvalidArgument)
	wantEqual(t, "Reason", e.Reason, "INVALID_FIELD")
	wantEqual(t, "Field", e.Field, field)
}
