package io.rearview;

import com.google.protobuf.Descriptors.FieldDescriptor;
import io.rearview.v1.Filter;
import io.rearview.v1.Kind;
import io.rearview.v1.MetadataCondition;
import io.rearview.v1.Op;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/**
 * Makes filters, as in {@code and(tagsAny("travel"), gte("order.total", 100))}. For anything else,
 * such as including archived memories, go on with {@code toBuilder()}.
 *
 * <p>A metadata key reaches into nested objects by dots. Values are as for {@link
 * MemoryMetadata#toStruct}. An empty choice of kinds, tags or session is refused, as the server
 * would read it as no condition, and match everything.
 */
public final class Filters {
  // Joining two lists of these keeps both conditions. Joining two of "any" would widen them.
  private static final Set<Integer> JOINABLE =
      Set.of(
          Filter.TAGS_ALL_FIELD_NUMBER,
          Filter.TAGS_NONE_FIELD_NUMBER,
          Filter.ENTITIES_ALL_FIELD_NUMBER,
          Filter.METADATA_FIELD_NUMBER);

  private Filters() {}

  /**
   * Chooses the memories that pass every one of the filters.
   *
   * @param filters the filters
   * @return the filter
   * @throws InvalidArgumentException if two differ on what a filter holds once: its kinds, session,
   *     choice of tags, start or end
   */
  public static Filter and(Filter... filters) {
    Filter.Builder all = Filter.newBuilder();
    for (Filter filter : filters) {
      Filter.Builder rest = filter.toBuilder();
      for (FieldDescriptor field : all.getAllFields().keySet()) {
        if (!JOINABLE.contains(field.getNumber()) && filter.getAllFields().containsKey(field)) {
          if (!filter.getField(field).equals(all.getField(field))) {
            throw Exceptions.invalid(
                "filter." + field.getName(), "is given twice, with two values");
          }
          rest.clearField(field);
        }
      }
      all.mergeFrom(rest.build());
    }
    return all.build();
  }

  /**
   * Chooses the memories of any of these kinds.
   *
   * @param kinds one or more
   * @return the filter
   */
  public static Filter kinds(Kind... kinds) {
    requireSome(kinds.length, "kinds");
    return Filter.newBuilder().addAllKinds(List.of(kinds)).build();
  }

  /**
   * Chooses the memories of a session.
   *
   * @param sessionId not empty
   * @return the filter
   */
  public static Filter session(String sessionId) {
    requireSome(sessionId.length(), "session_id");
    return Filter.newBuilder().setSessionId(sessionId).build();
  }

  /**
   * Chooses the memories with at least one of these tags.
   *
   * @param tags one or more
   * @return the filter
   */
  public static Filter tagsAny(String... tags) {
    requireSome(tags.length, "tags_any");
    return Filter.newBuilder().addAllTagsAny(List.of(tags)).build();
  }

  /**
   * Chooses the memories with all of these tags.
   *
   * @param tags the tags
   * @return the filter
   */
  public static Filter tagsAll(String... tags) {
    return Filter.newBuilder().addAllTagsAll(List.of(tags)).build();
  }

  /**
   * Chooses the memories with none of these tags.
   *
   * @param tags the tags
   * @return the filter
   */
  public static Filter tagsNone(String... tags) {
    return Filter.newBuilder().addAllTagsNone(List.of(tags)).build();
  }

  /**
   * Chooses the memories with all of these entities.
   *
   * @param entities their names
   * @return the filter
   */
  public static Filter entitiesAll(String... entities) {
    return Filter.newBuilder().addAllEntitiesAll(List.of(entities)).build();
  }

  /**
   * Chooses the memories of events at or after a time.
   *
   * @param start the time
   * @return the filter
   */
  public static Filter since(Instant start) {
    return Filter.newBuilder().setStartTime(Times.toTimestamp(start)).build();
  }

  /**
   * Chooses the memories of events before a time.
   *
   * @param end the time
   * @return the filter
   */
  public static Filter before(Instant end) {
    return Filter.newBuilder().setEndTime(Times.toTimestamp(end)).build();
  }

  /**
   * Chooses the memories whose metadata equals a value.
   *
   * @param key the key
   * @param value a string, number, boolean or null
   * @return the filter
   */
  public static Filter eq(String key, Object value) {
    return metadata(key, Op.OP_EQ, value);
  }

  /**
   * Chooses the memories whose metadata does not equal a value, or lacks the key.
   *
   * @param key the key
   * @param value a string, number, boolean or null
   * @return the filter
   */
  public static Filter ne(String key, Object value) {
    return metadata(key, Op.OP_NE, value);
  }

  /**
   * Chooses the memories whose metadata is less than a value.
   *
   * @param key the key
   * @param value a number or a string
   * @return the filter
   */
  public static Filter lt(String key, Object value) {
    return metadata(key, Op.OP_LT, value);
  }

  /**
   * Chooses the memories whose metadata is at most a value.
   *
   * @param key the key
   * @param value a number or a string
   * @return the filter
   */
  public static Filter lte(String key, Object value) {
    return metadata(key, Op.OP_LTE, value);
  }

  /**
   * Chooses the memories whose metadata is greater than a value.
   *
   * @param key the key
   * @param value a number or a string
   * @return the filter
   */
  public static Filter gt(String key, Object value) {
    return metadata(key, Op.OP_GT, value);
  }

  /**
   * Chooses the memories whose metadata is at least a value.
   *
   * @param key the key
   * @param value a number or a string
   * @return the filter
   */
  public static Filter gte(String key, Object value) {
    return metadata(key, Op.OP_GTE, value);
  }

  /**
   * Chooses the memories whose metadata equals one of several values.
   *
   * @param key the key
   * @param values strings, numbers, booleans or nulls
   * @return the filter
   */
  public static Filter in(String key, Collection<?> values) {
    return metadata(key, Op.OP_IN, values);
  }

  private static Filter metadata(String key, Op op, Object value) {
    return Filter.newBuilder()
        .addMetadata(
            MetadataCondition.newBuilder()
                .setKey(key)
                .setOp(op)
                .setValue(MemoryMetadata.toValue(value, "filter.metadata." + key)))
        .build();
  }

  private static void requireSome(int length, String field) {
    if (length == 0) {
      throw Exceptions.invalid("filter." + field, "must not be empty");
    }
  }
}
