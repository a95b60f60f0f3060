package rearview

import (
	"context"
	"iter"

	"google.golang.org/grpc"

	"rearview.local/rearview/rearviewpb"
)

// ConfigureNamespace changes a namespace's settings, and creates it if need be.
func (c *Client) ConfigureNamespace(ctx context.Context, req *rearviewpb.ConfigureNamespaceRequest, opts ...grpc.CallOption) (*rearviewpb.ConfigureNamespaceResponse, error) {
	return call(ctx, c, c.admin.ConfigureNamespace, req, c.writeTimeout, opts)
}

// GetNamespace describes a namespace.
func (c *Client) GetNamespace(ctx context.Context, req *rearviewpb.GetNamespaceRequest, opts ...grpc.CallOption) (*rearviewpb.GetNamespaceResponse, error) {
	return call(ctx, c, c.admin.GetNamespace, req, c.timeout, opts)
}

// ListNamespaces iterates over namespaces in the order of their names, as [Client.List] does over
// memories.
func (c *Client) ListNamespaces(ctx context.Context, req *rearviewpb.ListNamespacesRequest, opts ...grpc.CallOption) iter.Seq2[*rearviewpb.Namespace, error] {
	return items(c.ListNamespacesPages(ctx, req, opts...), (*rearviewpb.ListNamespacesResponse).GetNamespaces)
}

// ListNamespacesPages is [Client.ListNamespaces] by the page.
func (c *Client) ListNamespacesPages(ctx context.Context, req *rearviewpb.ListNamespacesRequest, opts ...grpc.CallOption) iter.Seq2[*rearviewpb.ListNamespacesResponse, error] {
	return pages(req, func(req *rearviewpb.ListNamespacesRequest) (*rearviewpb.ListNamespacesResponse, error) {
		return call(ctx, c, c.admin.ListNamespaces, req, c.timeout, opts)
	})
}

// DeleteNamespace removes a namespace with all that it holds. The request must name it: the
// namespace of the client or of a view is never taken, so a missing user id deletes nothing.
func (c *Client) DeleteNamespace(ctx context.Context, req *rearviewpb.DeleteNamespaceRequest, opts ...grpc.CallOption) (*rearviewpb.DeleteNamespaceResponse, error) {
	return call(ctx, c, c.admin.DeleteNamespace, req, c.writeTimeout, opts)
}
