package io.rearview;

import io.rearview.v1.Failure;

/** The idempotency key was used for a different request. */
public final class AlreadyExistsException extends RearviewException {
  private static final long serialVersionUID = 1L;

  AlreadyExistsException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
