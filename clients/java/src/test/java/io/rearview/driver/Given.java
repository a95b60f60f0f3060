package io.rearview.driver;

import io.rearview.Filters;
import io.rearview.MemoryMetadata;
import io.rearview.RearviewClient;
import io.rearview.RearviewClientBuilder;
import io.rearview.SubQueries;
import io.rearview.Times;
import io.rearview.TlsOptions;
import io.rearview.v1.Filter;
import io.rearview.v1.JobState;
import io.rearview.v1.Kind;
import io.rearview.v1.Memory;
import io.rearview.v1.Role;
import io.rearview.v1.SearchRequest;
import io.rearview.v1.SubQuery;
import io.rearview.v1.WriteRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** Builds what a command describes, through the client's helpers. */
final class Given {
  private Given() {}

  static RearviewClient client(Arguments given) {
    RearviewClientBuilder client = RearviewClient.builder();
    given.text("address").ifPresent(client::address);
    given.text("namespace").ifPresent(client::namespace);
    given.text("api_key").ifPresent(client::apiKey);
    given.duration("timeout").ifPresent(client::timeout);
    given.duration("retry_timeout").ifPresent(client::retryTimeout);
    given.object("tls").map(Given::tls).ifPresent(client::tls);
    return client.build();
  }

  static WriteRequest batch(Arguments given) {
    WriteRequest.Builder batch = WriteRequest.newBuilder();
    given.text("namespace").ifPresent(batch::setNamespace);
    given.text("idempotency_key").ifPresent(batch::setIdempotencyKey);
    batch.setJudgeExperiences(given.flag("judge_experiences"));
    batch.setDeferReflection(given.flag("defer_reflection"));
    given.objects("memories").forEach(memory -> batch.addMemories(memory(memory)));
    return batch.build();
  }

  static Memory unsendable(String what) {
    Memory.Builder memory = Memory.newBuilder().setText("unsendable");
    switch (what) {
      case "big_integer" ->
          memory.setMetadata(MemoryMetadata.toStruct(Map.of("n", (1L << 53) + 1)));
      case "nan" -> memory.setMetadata(MemoryMetadata.toStruct(Map.of("n", Double.NaN)));
      case "bad_text" -> memory.setText("half of \ud83d");
      default -> throw new IllegalArgumentException(what);
    }
    return memory.build();
  }

  static SearchRequest search(Arguments given) {
    SearchRequest.Builder search = SearchRequest.newBuilder();
    given.text("namespace").ifPresent(search::setNamespace);
    given.text("query").ifPresent(search::setQuery);
    given.object("filter").map(Given::filter).ifPresent(search::setFilter);
    given.count("limit").ifPresent(search::setLimit);
    given.objects("queries").forEach(query -> search.addQueries(subQuery(query)));
    return search.setAllowStale(given.flag("allow_stale")).build();
  }

  static Filter filter(Arguments given) {
    List<Filter> parts = new ArrayList<>();
    if (!kinds(given).isEmpty()) {
      parts.add(Filters.kinds(kinds(given).toArray(Kind[]::new)));
    }
    given.text("session_id").map(Filters::session).ifPresent(parts::add);
    addNames(parts, given.texts("tags_any"), Filters::tagsAny);
    addNames(parts, given.texts("tags_all"), Filters::tagsAll);
    addNames(parts, given.texts("tags_none"), Filters::tagsNone);
    addNames(parts, given.texts("entities_all"), Filters::entitiesAll);
    given.time("start_time").map(Filters::since).ifPresent(parts::add);
    given.time("end_time").map(Filters::before).ifPresent(parts::add);
    given.objects("metadata").forEach(condition -> parts.add(condition(condition)));
    return Filters.and(parts.toArray(Filter[]::new));
  }

  static List<Kind> kinds(Arguments given) {
    return given.texts("kinds").stream().map(Given::kind).toList();
  }

  static JobState jobState(String name) {
    return JobState.valueOf("JOB_STATE_" + upper(name));
  }

  private static TlsOptions tls(Arguments given) {
    TlsOptions tls = TlsOptions.defaults();
    tls = given.text("ca_file").map(Path::of).map(tls::withCaFile).orElse(tls);
    tls = given.text("server_name").map(tls::withServerName).orElse(tls);
    Path cert = given.text("cert_file").map(Path::of).orElse(null);
    Path key = given.text("key_file").map(Path::of).orElse(null);
    return cert == null && key == null ? tls : tls.withClientCertificate(cert, key);
  }

  private static Memory memory(Arguments given) {
    Memory.Builder memory = Memory.newBuilder().addAllTags(given.texts("tags"));
    given.text("text").ifPresent(memory::setText);
    given.text("id").ifPresent(memory::setId);
    given.text("kind").map(Given::kind).ifPresent(memory::setKind);
    given.text("role").map(role -> Role.valueOf("ROLE_" + upper(role))).ifPresent(memory::setRole);
    given.text("session_id").ifPresent(memory::setSessionId);
    given.text("speaker").ifPresent(memory::setSpeaker);
    given.map("metadata").map(MemoryMetadata::toStruct).ifPresent(memory::setMetadata);
    given.time("event_time").map(Times::toTimestamp).ifPresent(memory::setEventTime);
    for (float component : given.vector("vector").orElse(new float[0])) {
      memory.addVector(component);
    }
    return memory.build();
  }

  private static SubQuery subQuery(Arguments given) {
    double weight = given.number("weight").orElse(1.0);
    return switch (given.required("type")) {
      case "keyword" -> SubQueries.keyword(given.required("text"), weight);
      case "vector" ->
          given
              .vector("vector")
              .map(vector -> SubQueries.vector(vector, weight))
              .orElseGet(() -> SubQueries.vector(given.required("text"), weight));
      case "entity" ->
          given
              .text("entity")
              .map(name -> SubQueries.entity(name, weight))
              .orElseGet(() -> SubQueries.entitiesIn(given.required("text"), weight));
      default -> throw new IllegalArgumentException(given.toString());
    };
  }

  private static Filter condition(Arguments given) {
    String key = given.required("key");
    Object value = given.plain("value");
    return switch (given.required("op")) {
      case "eq" -> Filters.eq(key, value);
      case "ne" -> Filters.ne(key, value);
      case "lt" -> Filters.lt(key, value);
      case "lte" -> Filters.lte(key, value);
      case "gt" -> Filters.gt(key, value);
      case "gte" -> Filters.gte(key, value);
      case "in" -> Filters.in(key, (List<?>) value);
      default -> throw new IllegalArgumentException(given.toString());
    };
  }

  private static void addNames(
      List<Filter> parts, List<String> names, Function<String[], Filter> helper) {
    if (!names.isEmpty()) {
      parts.add(helper.apply(names.toArray(String[]::new)));
    }
  }

  private static Kind kind(String name) {
    return Kind.valueOf("KIND_" + upper(name));
  }

  private static String upper(String name) {
    return name.toUpperCase(Locale.ROOT);
  }
}
