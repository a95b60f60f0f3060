package io.rearview.driver;

import com.google.protobuf.Timestamp;
import io.rearview.MemoryMetadata;
import io.rearview.RearviewException;
import io.rearview.Times;
import io.rearview.v1.ApiKey;
import io.rearview.v1.BatchSearchResult;
import io.rearview.v1.Change;
import io.rearview.v1.Grant;
import io.rearview.v1.Hit;
import io.rearview.v1.Job;
import io.rearview.v1.Memory;
import io.rearview.v1.SearchResponse;
import io.rearview.v1.Session;
import io.rearview.v1.TraceEvent;
import io.rearview.v1.TraceItem;
import io.rearview.v1.WriteRequest;
import io.rearview.v1.WriteResponse;
import io.rearview.v1.WriteResult;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** The protocol's shapes for what the client returns. */
final class Answers {
  private static final DateTimeFormatter FEWEST_DIGITS =
      new DateTimeFormatterBuilder().appendInstant(-1).toFormatter(Locale.ROOT);

  private Answers() {}

  static Map<String, ?> error(RearviewException error) {
    return Map.of(
        "status",
        error.getCode().name(),
        "reason",
        error.getReasonName().orElse(""),
        "field",
        error.getField().orElse(""),
        "message",
        error.getMessage(),
        "idempotency_key",
        error.getIdempotencyKey().orElse(""),
        "request_id",
        error.getRequestId().orElse(""),
        "retry_delay",
        error.getRetryDelay().map(delay -> delay.toNanos() / 1e9).orElse(0.0));
  }

  static Map<String, ?> memory(Memory memory) {
    return Map.of(
        "id", memory.getId(),
        "text", memory.getText(),
        "kind", name(memory.getKind(), "KIND_"),
        "session_id", memory.getSessionId(),
        "speaker", memory.getSpeaker(),
        "tags", List.copyOf(memory.getTagsList()),
        "metadata", MemoryMetadata.toMap(memory.getMetadata()),
        "event_time", time(memory.getEventTime()),
        "version", memory.getVersion());
  }

  static Map<String, ?> written(WriteResponse written) {
    return Map.of(
        "ids", each(written.getResultsList(), WriteResult::getId),
        "outcomes", each(written.getResultsList(), result -> name(result.getOutcome(), "OUTCOME_")),
        "revision", written.getRevision());
  }

  static Map<String, ?> unacknowledged(WriteRequest batch) {
    return Map.of(
        "idempotency_key", batch.getIdempotencyKey(),
        "texts", each(batch.getMemoriesList(), Memory::getText));
  }

  static Map<String, ?> found(SearchResponse found) {
    return Map.of("hits", each(found.getHitsList(), Answers::hit), "stale", found.getStale());
  }

  static Map<String, ?> result(BatchSearchResult result) {
    return result.hasFailure()
        ? Map.of("error", error(RearviewException.from(result.getFailure())))
        : found(result.getResponse());
  }

  static Map<String, ?> job(Job job) {
    return Map.of(
        "id", job.getId(),
        "state", name(job.getState(), "JOB_STATE_"),
        "memories", each(job.getMemoriesList(), Answers::memory));
  }

  static Map<String, ?> session(Session session) {
    return Map.of(
        "id", session.getId(),
        "memory_count", session.getMemoryCount(),
        "turn_count", session.getTurnCount(),
        "start_time", time(session.getStartTime()),
        "end_time", time(session.getEndTime()));
  }

  static Map<String, ?> event(TraceEvent event) {
    return Map.of(
        "action", name(event.getAction(), "ACTION_"),
        "query", event.getQuery(),
        "items", each(event.getItemsList(), Answers::item));
  }

  static Map<String, ?> change(Change change) {
    Map<String, Object> answer = new HashMap<>();
    answer.put("type", name(change.getType(), "CHANGE_TYPE_"));
    answer.put("revision", change.getRevision());
    answer.put("resume_revision", change.getResumeRevision());
    answer.put("id", change.getId());
    answer.put("memory", change.hasMemory() ? memory(change.getMemory()) : null);
    return answer;
  }

  static Map<String, ?> key(ApiKey key) {
    return Map.of(
        "id",
        key.getId(),
        "name",
        key.getName(),
        "grants",
        each(key.getGrantsList(), Answers::grant),
        "revoked",
        key.hasRevokeTime());
  }

  static <T> List<?> each(List<T> items, Function<T, ?> shape) {
    return items.stream().map(shape).toList();
  }

  private static Map<String, ?> grant(Grant grant) {
    return Map.of(
        "access",
        name(grant.getAccess(), "ACCESS_"),
        "scope",
        grant.getScope(),
        "all_namespaces",
        grant.getAllNamespaces());
  }

  private static Map<String, ?> hit(Hit hit) {
    return Map.of(
        "memory", memory(hit.getMemory()),
        "score", hit.getScore(),
        "namespace", hit.getNamespace());
  }

  private static Map<String, ?> item(TraceItem item) {
    Map<String, Object> answer = new HashMap<>();
    answer.put("effect", name(item.getEffect(), "EFFECT_"));
    answer.put("excerpt", item.getExcerpt());
    answer.put("score", item.hasScore() ? item.getScore() : null);
    return answer;
  }

  private static String time(Timestamp time) {
    return FEWEST_DIGITS.format(Times.toInstant(time));
  }

  private static String name(Enum<?> value, String prefix) {
    return value.name().replace(prefix, "").toLowerCase(Locale.ROOT);
  }
}
