package rearview_test

import (
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"rearview.local/rearview"
	"rearview.local/rearview/rearviewpb"
)

func listThreePages(_ int, stream grpc.ServerStream) error {
	return stream.SendMsg(map[string]*rearviewpb.ListResponse{
		"":      {Memories: []*rearviewpb.Memory{{Id: "a"}, {Id: "b"}}, NextPageToken: "empty"},
		"empty": {NextPageToken: "last"},
		"last":  {Memories: []*rearviewpb.Memory{{Id: "c"}}},
	}[receive[rearviewpb.ListRequest](stream).PageToken])
}

func TestListFetchesPagesAsTheyAreNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := serve(t, listThreePages)
		req := &rearviewpb.ListRequest{}
		listing := client.List(t.Context(), req)
		for range listing {
			break
		}
		wantEqual(t, "calls", len(server.seen()), 1)

		for range 2 {
			var ids []string
			for memory, err := range listing {
				must(t, err)
				ids = append(ids, memory.Id)
			}
			wantItems(t, "ids", ids, "a", "b", "c")
		}
		wantEqual(t, "the caller's token", req.PageToken, "")
	})
}

func TestListEndsAtAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := serve(t, inTurn(listThreePages, failWith(refusal(codes.Internal, "INTERNAL"))))
		var errs []error
		for _, err := range client.List(t.Context(), nil) {
			errs = append(errs, err)
		}
		wantItems(t, "errors", errs[:len(errs)-1], nil, nil)
		wantError(t, errs[2], rearview.ErrInternal)
	})
}
