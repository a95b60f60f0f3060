package rearview

import (
	"context"
	"net/url"
	"strings"

	"google.golang.org/grpc/metadata"
)

const (
	namespaceHeader   = "x-rearview-namespace"
	maxNamespaceBytes = 256
)

// withNamespaceHeader keeps the caller's other headers. It replaces this one, which a gateway may
// have passed on from a call of its own.
func withNamespaceHeader(ctx context.Context, namespace string) context.Context {
	headers, ok := metadata.FromOutgoingContext(ctx)
	if !ok {
		headers = metadata.MD{}
	}
	if namespace == "" || len(namespace) > maxNamespaceBytes {
		headers.Delete(namespaceHeader)
	} else {
		headers.Set(namespaceHeader, strings.ReplaceAll(url.QueryEscape(namespace), "+", "%20"))
	}
	return metadata.NewOutgoingContext(ctx, headers)
}
