package io.rearview;

import io.rearview.v1.Failure;

/** The server could not be reached, or cannot serve the call. A change may be stored. */
public final class UnavailableException extends RearviewException {
  private static final long serialVersionUID = 1L;

  UnavailableException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
