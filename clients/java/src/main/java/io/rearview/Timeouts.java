package io.rearview;

import java.time.Duration;

/** How long a call may take, in nanoseconds, retries included. */
record Timeouts(long read, long write) {
  private static final Duration DEFAULT_READ = Duration.ofSeconds(30);
  private static final Duration DEFAULT_WRITE = Duration.ofSeconds(300);
  // Far longer ones overflow, as nanoseconds here and as a deadline in the server.
  private static final Duration LONGEST = Duration.ofDays(365);

  /** Either may be null, for its default. */
  static Timeouts of(Duration timeout, Duration writeTimeout) {
    Duration read = timeout == null ? DEFAULT_READ : timeout;
    Duration write = timeout == null ? DEFAULT_WRITE : timeout;
    return new Timeouts(nanos(read), nanos(writeTimeout == null ? write : writeTimeout));
  }

  static Duration requirePositive(Duration timeout, String field) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw Exceptions.invalid(field, "must be positive, not " + timeout);
    }
    return timeout;
  }

  static long nanos(Duration duration) {
    return duration.isNegative()
        ? 0
        : (duration.compareTo(LONGEST) > 0 ? LONGEST : duration).toNanos();
  }
}
