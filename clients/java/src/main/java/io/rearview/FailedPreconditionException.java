package io.rearview;

import io.rearview.v1.Failure;

/** The server, the namespace or the client is in no state for this call. */
public final class FailedPreconditionException extends RearviewException {
  private static final long serialVersionUID = 1L;

  FailedPreconditionException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
