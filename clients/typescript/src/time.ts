import { invalid } from "./errors.js";
import type { Timestamp } from "./generated/google/protobuf/timestamp.js";

/** The `Date` of a timestamp, cut to the millisecond. */
export function toDate(timestamp: Timestamp): Date;
export function toDate(timestamp: Timestamp | undefined): Date | undefined;
export function toDate(timestamp: Timestamp | undefined): Date | undefined {
  return timestamp && new Date(timestamp.seconds * 1000 + Math.floor(timestamp.nanos / 1e6));
}

/** The timestamp of a `Date`, for the raw stubs. The client's own methods take either. */
export function toTimestamp(date: Date): Timestamp {
  const milliseconds = date.getTime();
  if (Number.isNaN(milliseconds)) throw invalid("date", "is an invalid Date");
  const seconds = Math.floor(milliseconds / 1000);
  return { seconds, nanos: (milliseconds - seconds * 1000) * 1e6 };
}
