package io.rearview.driver;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.ToNumberPolicy;
import com.google.gson.reflect.TypeToken;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One JSON object of a command, read as Java's types. */
record Arguments(JsonObject json) {
  private static final Gson GSON =
      new GsonBuilder().setObjectToNumberStrategy(ToNumberPolicy.LONG_OR_DOUBLE).create();

  Optional<String> text(String name) {
    return find(name).map(JsonElement::getAsString);
  }

  String required(String name) {
    return text(name).orElseThrow(() -> new IllegalArgumentException(name + " is missing"));
  }

  boolean flag(String name) {
    return find(name).map(JsonElement::getAsBoolean).orElse(false);
  }

  Optional<Integer> count(String name) {
    return find(name).map(JsonElement::getAsInt);
  }

  Optional<Long> integer(String name) {
    return find(name).map(JsonElement::getAsLong);
  }

  Optional<Double> number(String name) {
    return find(name).map(JsonElement::getAsDouble);
  }

  Optional<Duration> duration(String name) {
    return number(name).map(seconds -> Duration.ofMillis(Math.round(seconds * 1000)));
  }

  Optional<Instant> time(String name) {
    return text(name).map(text -> OffsetDateTime.parse(text).toInstant());
  }

  Optional<float[]> vector(String name) {
    return find(name).map(value -> GSON.fromJson(value, float[].class));
  }

  Optional<Map<String, Object>> map(String name) {
    return find(name).map(value -> GSON.fromJson(value, new TypeToken<Map<String, Object>>() {}));
  }

  Object plain(String name) {
    return GSON.fromJson(json.get(name), Object.class);
  }

  Optional<Arguments> object(String name) {
    return find(name).map(value -> new Arguments(value.getAsJsonObject()));
  }

  List<String> texts(String name) {
    return items(name).stream().map(JsonElement::getAsString).toList();
  }

  List<Arguments> objects(String name) {
    return items(name).stream().map(item -> new Arguments(item.getAsJsonObject())).toList();
  }

  private List<JsonElement> items(String name) {
    return find(name).map(value -> value.getAsJsonArray().asList()).orElse(List.of());
  }

  private Optional<JsonElement> find(String name) {
    return Optional.ofNullable(json.get(name)).filter(value -> !value.isJsonNull());
  }
}
