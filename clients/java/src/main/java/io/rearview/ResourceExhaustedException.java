package io.rearview;

import io.rearview.v1.Failure;

/** The server is overloaded, the request is too big, or the day's LLM tokens are spent. */
public final class ResourceExhaustedException extends RearviewException {
  private static final long serialVersionUID = 1L;

  ResourceExhaustedException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
