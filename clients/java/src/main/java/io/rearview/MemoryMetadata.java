package io.rearview;

import com.google.protobuf.ListValue;
import com.google.protobuf.NullValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Converts a memory's metadata between plain Java values and protobuf's {@link Struct}. */
public final class MemoryMetadata {
  private static final BigDecimal MAX_EXACT_INTEGER = BigDecimal.valueOf(1L << 53);
  // Protobuf cannot parse much deeper. This also ends the walk of a map that holds itself.
  private static final int MAX_DEPTH = 32;

  private MemoryMetadata() {}

  /**
   * Converts a map, for {@code Memory.Builder.setMetadata}.
   *
   * @param metadata of strings, numbers, booleans, nulls, and collections and maps of those
   * @return the same data
   * @throws InvalidArgumentException for what would not arrive unchanged: another type, a lone
   *     surrogate, NaN, infinity, an integer beyond 2^53, or a decimal that a double would round
   */
  public static Struct toStruct(Map<String, ?> metadata) {
    Struct struct = struct(metadata, "metadata", 1);
    Sendable.check(struct, "metadata");
    return struct;
  }

  /**
   * Converts a struct, as from {@code Memory.getMetadata}.
   *
   * @param metadata the struct
   * @return a new map of {@code String}, {@code Double}, {@code Boolean}, null, {@code List} and
   *     {@code Map}. Every number is a {@code Double}, whatever it was written as.
   */
  public static Map<String, Object> toMap(Struct metadata) {
    Map<String, Object> map = new LinkedHashMap<>();
    metadata.getFieldsMap().forEach((key, value) -> map.put(key, plain(value)));
    return map;
  }

  static Value toValue(Object value, String path) {
    Value converted = value(value, path, 1);
    Sendable.check(converted, path);
    return converted;
  }

  private static Object plain(Value value) {
    return switch (value.getKindCase()) {
      case STRING_VALUE -> value.getStringValue();
      case NUMBER_VALUE -> value.getNumberValue();
      case BOOL_VALUE -> value.getBoolValue();
      case STRUCT_VALUE -> toMap(value.getStructValue());
      case LIST_VALUE -> {
        List<Object> items = new ArrayList<>();
        value.getListValue().getValuesList().forEach(item -> items.add(plain(item)));
        yield items;
      }
      case NULL_VALUE, KIND_NOT_SET -> null;
    };
  }

  private static Value value(Object value, String path, int depth) {
    if (depth > MAX_DEPTH) {
      throw Exceptions.invalid(path, "is nested too deeply");
    }
    Value.Builder converted = Value.newBuilder();
    if (value == null) {
      converted.setNullValue(NullValue.NULL_VALUE);
    } else if (value instanceof CharSequence text) {
      converted.setStringValue(text.toString());
    } else if (value instanceof Boolean flag) {
      converted.setBoolValue(flag);
    } else if (value instanceof Number number) {
      converted.setNumberValue(exactly(number, path));
    } else if (value instanceof Map<?, ?> map) {
      converted.setStructValue(struct(map, path, depth));
    } else if (value instanceof Collection<?> items) {
      converted.setListValue(list(items, path, depth));
    } else {
      throw Exceptions.invalid(
          path,
          "must be a string, number, boolean, null, collection or map, not "
              + value.getClass().getTypeName());
    }
    return converted.build();
  }

  private static Struct struct(Map<?, ?> map, String path, int depth) {
    Struct.Builder struct = Struct.newBuilder();
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      if (!(entry.getKey() instanceof String key)) {
        throw Exceptions.invalid(path, "has a key that is not a string: " + entry.getKey());
      }
      struct.putFields(key, value(entry.getValue(), path + "." + key, depth + 1));
    }
    return struct.build();
  }

  private static ListValue list(Collection<?> items, String path, int depth) {
    ListValue.Builder list = ListValue.newBuilder();
    for (Object item : items) {
      list.addValues(value(item, path + "[" + list.getValuesCount() + "]", depth + 1));
    }
    return list.build();
  }

  private static double exactly(Number number, String path) {
    double converted = number.doubleValue();
    if (number instanceof Double || number instanceof Float || !Double.isFinite(converted)) {
      return converted;
    }
    BigDecimal given;
    try {
      given = new BigDecimal(number.toString());
    } catch (NumberFormatException notDecimal) {
      throw Exceptions.invalid(path, "is no decimal number: " + number, notDecimal);
    }
    if (given.abs().compareTo(MAX_EXACT_INTEGER) > 0) {
      throw Exceptions.invalid(path, "is beyond 2^53, too big for a double: send it as a string");
    }
    // 19.99 is no double either, but it is read back as 19.99.
    if (given.compareTo(BigDecimal.valueOf(converted)) != 0
        && given.compareTo(new BigDecimal(converted)) != 0) {
      throw Exceptions.invalid(path, "has more digits than a double holds: send it as a string");
    }
    return converted;
  }
}
