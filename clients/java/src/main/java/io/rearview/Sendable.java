package io.rearview;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor.JavaType;
import com.google.protobuf.Message;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.util.List;
import java.util.Map;

/**
 * Refuses what would not arrive unchanged. Above all, protobuf writes a lone surrogate as "?" and
 * says nothing. Limits are the server's to judge.
 */
final class Sendable {
  /** Its path is built on the way back up, so that a sound request pays for no paths. */
  private record Flaw(String path, String problem) {
    Flaw under(String parent) {
      return new Flaw(parent + path, problem);
    }
  }

  private Sendable() {}

  static void check(Message request) {
    Flaw flaw = inFields(request);
    if (flaw != null) {
      throw Exceptions.invalid(flaw.path().substring(1), flaw.problem());
    }
  }

  /** Checks a string, a message, or a list of either, which is known to the caller as field. */
  static void check(Object value, String field) {
    Flaw flaw = in(value);
    if (flaw != null) {
      throw Exceptions.invalid(field + flaw.path(), flaw.problem());
    }
  }

  private static Flaw in(Object value) {
    if (value instanceof String text) {
      return inText(text);
    }
    if (value instanceof List<?> items) {
      return inList(items);
    }
    if (value instanceof Struct struct) {
      return inStruct(struct);
    }
    if (value instanceof Value json) {
      return inValue(json);
    }
    return inFields((Message) value);
  }

  private static Flaw inFields(Message message) {
    for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
      boolean mayHoldText =
          field.getJavaType() == JavaType.STRING
              || (field.getJavaType() == JavaType.MESSAGE
                  && (field.isRepeated() || message.hasField(field)));
      Flaw flaw = mayHoldText ? in(message.getField(field)) : null;
      if (flaw != null) {
        return flaw.under("." + field.getName());
      }
    }
    return null;
  }

  private static Flaw inList(List<?> items) {
    for (int i = 0; i < items.size(); i++) {
      Flaw flaw = in(items.get(i));
      if (flaw != null) {
        return flaw.under("[" + i + "]");
      }
    }
    return null;
  }

  private static Flaw inStruct(Struct struct) {
    for (Map.Entry<String, Value> entry : struct.getFieldsMap().entrySet()) {
      Flaw inKey = inText(entry.getKey());
      if (inKey != null) {
        return new Flaw("", "has a key that " + inKey.problem());
      }
      Flaw flaw = inValue(entry.getValue());
      if (flaw != null) {
        return flaw.under("." + entry.getKey());
      }
    }
    return null;
  }

  private static Flaw inValue(Value value) {
    return switch (value.getKindCase()) {
      case STRING_VALUE -> inText(value.getStringValue());
      case STRUCT_VALUE -> inStruct(value.getStructValue());
      case LIST_VALUE -> inList(value.getListValue().getValuesList());
      case NUMBER_VALUE ->
          Double.isFinite(value.getNumberValue())
              ? null
              : new Flaw("", "must be finite, not " + value.getNumberValue());
      default -> null;
    };
  }

  private static Flaw inText(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        if (!Character.isSupplementaryCodePoint(text.codePointAt(i))) {
          return new Flaw("", "is not valid Unicode: it has a lone surrogate at position " + i);
        }
        i++;
      }
    }
    return null;
  }
}
