package rearview

import (
	"iter"

	"google.golang.org/protobuf/proto"
)

type page interface{ GetNextPageToken() string }

// pages starts again from the first request each time that it is ranged over.
func pages[Req proto.Message, Page page](first Req, fetch func(Req) (Page, error)) iter.Seq2[Page, error] {
	first = shallowCopy(first)
	return func(yield func(Page, error) bool) {
		req := shallowCopy(first)
		for {
			page, err := fetch(req)
			token := page.GetNextPageToken()
			if !yield(page, err) || token == "" {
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
