package io.rearview;

import io.rearview.v1.Failure;

/** A watch cannot go on from that revision. List the namespace, and watch from there. */
public final class OutOfRangeException extends RearviewException {
  private static final long serialVersionUID = 1L;

  OutOfRangeException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
