// Package rearview is the Go client of Rearview, a server of long-term memory for LLM agents.
//
// A [Client] has a method for each RPC, which takes and returns the generated messages of package
// [rearviewpb]. To each call it adds a deadline, the namespace, an idempotency key and retries, and
// it never modifies the request. A failed call returns an [*Error].
package rearview
