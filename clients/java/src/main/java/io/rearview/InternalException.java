package io.rearview;

import io.rearview.v1.Failure;

/** A fault in the server. A change may or may not be stored. */
public final class InternalException extends RearviewException {
  private static final long serialVersionUID = 1L;

  InternalException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
