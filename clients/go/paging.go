package rearview

import (
	"context"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

type page[Resp any] interface {
	*Resp
	GetNextPageToken() string
}

// pages starts again from the first request each time that it is ranged over.
func pages[Req proto.Message, Resp any, Page page[Resp]](
	ctx context.Context,
	c *Client,
	rpc func(context.Context, Req, ...grpc.CallOption) (*Resp, error),
	first Req,
	opts []grpc.CallOption,
) iter.Seq2[Page, error] {
	first = shallowCopy(first)
	return func(yield func(Page, error) bool) {
		req := shallowCopy(first)
		for {
			resp, err := call(ctx, c, rpc, req, c.timeout, opts)
			token := Page(resp).GetNextPageToken()
			if !yield(resp, err) || token == "" {
				return
			}
			setText(req, pageTokenField, token)
		}
	}
}

func items[Page, Item any](pages iter.Seq2[Page, error], itemsOf func(Page) []*Item) iter.Seq2[*Item, error] {
	return func(yield func(*Item, error) bool) {
		for page, err := range pages {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range itemsOf(page) {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}
