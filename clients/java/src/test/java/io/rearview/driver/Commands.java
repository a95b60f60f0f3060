package io.rearview.driver;

import static io.rearview.driver.Answers.each;

import io.rearview.RearviewClient;
import io.rearview.RearviewException;
import io.rearview.WatchStream;
import io.rearview.WriteStream;
import io.rearview.v1.BatchSearchRequest;
import io.rearview.v1.BuildContextRequest;
import io.rearview.v1.ChatRequest;
import io.rearview.v1.ConfigureNamespaceRequest;
import io.rearview.v1.DeleteNamespaceRequest;
import io.rearview.v1.DeleteRequest;
import io.rearview.v1.Entity;
import io.rearview.v1.ExploreRequest;
import io.rearview.v1.FeedbackRequest;
import io.rearview.v1.GetJobRequest;
import io.rearview.v1.GetNamespaceRequest;
import io.rearview.v1.GetRequest;
import io.rearview.v1.Namespace;
import io.rearview.v1.ReflectRequest;
import io.rearview.v1.UpdateRequest;
import io.rearview.v1.WatchRequest;
import io.rearview.v1.WriteRequest;
import io.rearview.v1.WriteResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Carries out commands through the client's public API. */
final class Commands implements AutoCloseable {
  private RearviewClient client;
  private WatchStream watch;

  Map<String, ?> run(Arguments given) throws InterruptedException, IOException {
    return switch (given.required("do")) {
      case "connect" -> connect(given);
      case "write" -> Answers.written(client.write(Given.batch(given)));
      case "write_unsendable" ->
          Answers.written(client.write(Given.unsendable(given.required("what"))));
      case "search" -> Answers.found(client.search(Given.search(given)));
      case "batch_search" -> batchSearch(given);
      case "get" -> get(given);
      case "list" -> Listings.memories(client, given);
      case "update" -> update(given);
      case "delete" -> delete(given);
      case "feedback" -> feedback(given);
      case "reflect" -> reflect(given);
      case "get_job" -> getJob(given);
      case "build_context" -> buildContext(given);
      case "chat" -> chat(given);
      case "explore" -> explore(given);
      case "configure_namespace" -> configureNamespace(given);
      case "get_namespace" -> getNamespace();
      case "list_namespaces" -> Listings.namespaces(client, given);
      case "delete_namespace" -> deleteNamespace(given);
      case "list_sessions" -> Listings.sessions(client, given);
      case "list_jobs" -> Listings.jobs(client, given);
      case "list_trace" -> Listings.trace(client, given);
      case "create_key" -> Administration.createKey(client, given);
      case "list_keys" -> Listings.keys(client, given);
      case "revoke_key" -> Administration.revokeKey(client, given);
      case "reembed" -> Administration.reembed(client);
      case "backup" -> Administration.backup(client, given);
      case "copy" -> Administration.copy(client, given);
      case "write_stream" -> writeStream(given);
      case "watch_open" -> watchOpen(given);
      case "watch_next" -> watchNext(given);
      case "watch_close" -> watchClose();
      default -> throw new IllegalArgumentException("No such command: " + given);
    };
  }

  @Override
  public void close() {
    if (client != null) {
      client.close();
    }
  }

  private Map<String, ?> connect(Arguments given) {
    close();
    client = Given.client(given);
    return Map.of();
  }

  private Map<String, ?> batchSearch(Arguments given) {
    var request = BatchSearchRequest.newBuilder();
    given.objects("searches").forEach(search -> request.addSearches(Given.search(search)));
    return Map.of(
        "results", each(client.batchSearch(request.build()).getResultsList(), Answers::result));
  }

  private Map<String, ?> get(Arguments given) {
    var request = GetRequest.newBuilder().setId(given.required("id"));
    var reply = client.get(request.setAllowStale(given.flag("allow_stale")).build());
    return Map.of("memory", Answers.memory(reply.getMemory()), "stale", reply.getStale());
  }

  private Map<String, ?> update(Arguments given) {
    var request = UpdateRequest.newBuilder();
    request.getMemoryBuilder().setId(given.required("id")).setText(given.required("text"));
    given.integer("expected_version").ifPresent(request::setExpectedVersion);
    return Map.of("memory", Answers.memory(client.update(request.build()).getMemory()));
  }

  private Map<String, ?> delete(Arguments given) {
    var request =
        DeleteRequest.newBuilder().addAllIds(given.texts("ids")).setPurge(given.flag("purge"));
    return Map.of("deleted_count", client.delete(request.build()).getDeletedCount());
  }

  private Map<String, ?> feedback(Arguments given) {
    var request = FeedbackRequest.newBuilder().setId(given.required("id"));
    request.setHelpful(given.flag("helpful"));
    return Map.of("helpful_count", client.feedback(request.build()).getHelpfulCount());
  }

  private Map<String, ?> reflect(Arguments given) {
    var request = ReflectRequest.newBuilder().setWait(given.flag("wait"));
    given.text("session_id").ifPresent(request::setSessionId);
    return Answers.job(client.reflect(request.build()).getJob());
  }

  private Map<String, ?> getJob(Arguments given) {
    var request = GetJobRequest.newBuilder().setId(given.required("id"));
    return Answers.job(client.getJob(request.setWait(given.flag("wait")).build()).getJob());
  }

  private Map<String, ?> buildContext(Arguments given) {
    var request = BuildContextRequest.newBuilder().setQuery(given.required("query"));
    request.setPeek(given.flag("peek")).setAllowStale(given.flag("allow_stale"));
    var reply = client.buildContext(request.build());
    return Map.of("text", reply.getText(), "stale", reply.getStale());
  }

  private Map<String, ?> chat(Arguments given) {
    var request = ChatRequest.newBuilder().setText(given.required("text"));
    given.text("session_id").ifPresent(request::setSessionId);
    return Map.of("text", client.chat(request.build()).getText());
  }

  private Map<String, ?> explore(Arguments given) {
    var request = ExploreRequest.newBuilder().addEntities(given.required("entity"));
    request.setPeek(given.flag("peek")).setAllowStale(given.flag("allow_stale"));
    var reply = client.explore(request.build());
    return Map.of(
        "entities", each(reply.getEntitiesList(), Entity::getName), "stale", reply.getStale());
  }

  private Map<String, ?> configureNamespace(Arguments given) {
    var request = ConfigureNamespaceRequest.newBuilder();
    given.text("time_zone").ifPresent(request.getSettingsBuilder()::setTimeZone);
    given.integer("quota_memories").ifPresent(request.getSettingsBuilder()::setQuotaMemories);
    client.configureNamespace(request.build());
    return Map.of();
  }

  private Map<String, ?> getNamespace() {
    Namespace found = client.getNamespace(GetNamespaceRequest.getDefaultInstance()).getNamespace();
    return Map.of(
        "name", found.getName(),
        "memory_count", found.getMemoryCount(),
        "stored_bytes", found.getStoredBytes(),
        "time_zone", found.getSettings().getTimeZone());
  }

  private Map<String, ?> deleteNamespace(Arguments given) {
    var request = DeleteNamespaceRequest.newBuilder();
    given.text("namespace").ifPresent(request::setNamespace);
    return Map.of("deleted_count", client.deleteNamespace(request.build()).getDeletedCount());
  }

  private Map<String, ?> writeStream(Arguments given) throws InterruptedException {
    AtomicInteger drawn = new AtomicInteger();
    List<Arguments> batches = given.objects("batches");
    Iterator<WriteRequest> source =
        new Iterator<>() {
          @Override
          public boolean hasNext() {
            return drawn.get() < batches.size();
          }

          @Override
          public WriteRequest next() {
            return Given.batch(batches.get(drawn.getAndIncrement()));
          }
        };
    int take = given.count("take").orElse(Integer.MAX_VALUE);
    List<WriteResponse> acks = new ArrayList<>();
    Map<String, Object> answer = new HashMap<>();
    WriteStream stream = client.writeStream(source);
    try (stream) {
      while (acks.size() < take && stream.hasNext()) {
        acks.add(stream.next());
      }
      if (acks.size() == take) {
        Thread.sleep(500);
      }
    } catch (RearviewException error) {
      answer.put("error", Answers.error(error));
      answer.put("unacknowledged", each(error.getUnacknowledged(), Answers::unacknowledged));
    }
    if (acks.size() == take) {
      answer.put("unacknowledged", each(stream.unacknowledged(), Answers::unacknowledged));
    }
    answer.put("acks", each(acks, Answers::written));
    answer.put("drawn", drawn.get());
    return answer;
  }

  private Map<String, ?> watchOpen(Arguments given) {
    watchClose();
    var request = WatchRequest.newBuilder().addAllKinds(Given.kinds(given));
    given.integer("after_revision").ifPresent(request::setAfterRevision);
    watch = client.watch(request.build());
    return Map.of("revision", watch.revision());
  }

  private Map<String, ?> watchNext(Arguments given) {
    long count = given.integer("count").orElseThrow();
    return Map.of("changes", watch.stream().limit(count).map(Answers::change).toList());
  }

  private Map<String, ?> watchClose() {
    if (watch != null) {
      watch.close();
    }
    return Map.of();
  }
}
