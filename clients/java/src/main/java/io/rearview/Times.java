package io.rearview;

import com.google.protobuf.Timestamp;
import java.time.Instant;

/** Converts between {@link Instant} and protobuf's {@link Timestamp}, to the nanosecond. */
public final class Times {
  private static final Instant FIRST = Instant.parse("0001-01-01T00:00:00Z");
  private static final Instant LAST = Instant.parse("9999-12-31T23:59:59.999999999Z");

  private Times() {}

  /**
   * Converts a time for a request.
   *
   * @param time in the years 1 to 9999
   * @return the same time
   * @throws InvalidArgumentException if it is outside those years
   */
  public static Timestamp toTimestamp(Instant time) {
    if (time.isBefore(FIRST) || time.isAfter(LAST)) {
      throw Exceptions.invalid("time", "must be in the years 1 to 9999, not " + time);
    }
    return Timestamp.newBuilder()
        .setSeconds(time.getEpochSecond())
        .setNanos(time.getNano())
        .build();
  }

  /**
   * Converts a time from a response. An unset field reads as 1970, so ask its {@code has} method.
   *
   * @param time the timestamp
   * @return the same time
   */
  public static Instant toInstant(Timestamp time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
  }
}
