package io.rearview;

import io.rearview.v1.Failure;

/** A proxy in front of the server does not allow this call. */
public final class PermissionDeniedException extends RearviewException {
  private static final long serialVersionUID = 1L;

  PermissionDeniedException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
