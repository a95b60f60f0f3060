package io.rearview;

import io.rearview.v1.Failure;

/** The client or the server refused a value. Nothing was changed. */
public final class InvalidArgumentException extends RearviewException {
  private static final long serialVersionUID = 1L;

  InvalidArgumentException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
