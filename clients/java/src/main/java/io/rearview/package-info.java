/**
 * The client for Rearview, long-term memory for LLM agents. Start at {@link
 * io.rearview.RearviewClient}. The messages and the raw gRPC stubs are in {@code io.rearview.v1}.
 */
package io.rearview;
