// Package rearviewpb holds the generated messages and gRPC stubs of Rearview's whole API.
//
// Package [rearview.local/rearview] adds deadlines, retries, paging and typed errors to them.
package rearviewpb
