package io.rearview;

import io.rearview.v1.Failure;

/**
 * The call was cancelled, as by an interrupt, in which case the thread's flag stays set. A change
 * may or may not be stored.
 */
public final class CancelledException extends RearviewException {
  private static final long serialVersionUID = 1L;

  CancelledException(Failure failure, Throwable cause) {
    super(failure, cause);
  }
}
