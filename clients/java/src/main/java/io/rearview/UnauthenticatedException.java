package io.rearview;

import io.rearview.v1.Failure;

/** A proxy in front of the server found no API key, or a wrong one. */
public final class UnauthenticatedException extends RearviewException {
  private static final long serialVersionUID = 1L;

  UnauthenticatedException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
