package io.rearview;

import io.rearview.v1.Failure;

/** The memory changed since it was read. Read it again, and retry. */
public final class AbortedException extends RearviewException {
  private static final long serialVersionUID = 1L;

  AbortedException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
