package io.rearview;

import io.rearview.v1.Failure;

/** No reply came in time. A change may or may not be stored. */
public final class DeadlineExceededException extends RearviewException {
  private static final long serialVersionUID = 1L;

  DeadlineExceededException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
