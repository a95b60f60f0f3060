package io.rearview.driver;

import io.rearview.RearviewClient;
import io.rearview.v1.ListJobsRequest;
import io.rearview.v1.ListKeysRequest;
import io.rearview.v1.ListNamespacesRequest;
import io.rearview.v1.ListRequest;
import io.rearview.v1.ListSessionsRequest;
import io.rearview.v1.ListTraceRequest;
import io.rearview.v1.Namespace;
import java.util.Map;

/** The commands that page through something. */
final class Listings {
  private Listings() {}

  static Map<String, ?> memories(RearviewClient client, Arguments given) {
    var request = ListRequest.newBuilder().setNeverRetrieved(given.flag("never_retrieved"));
    request.setAllowStale(given.flag("allow_stale"));
    given.count("page_size").ifPresent(request::setPageSize);
    given.object("filter").map(Given::filter).ifPresent(request::setFilter);
    long take = given.integer("take").orElse(Long.MAX_VALUE);
    return Map.of(
        "memories",
        client.list(request.build()).stream().limit(take).map(Answers::memory).toList());
  }

  static Map<String, ?> namespaces(RearviewClient client, Arguments given) {
    var request = ListNamespacesRequest.newBuilder();
    given.text("prefix").ifPresent(request::setPrefix);
    given.count("page_size").ifPresent(request::setPageSize);
    return Map.of(
        "names", client.listNamespaces(request.build()).stream().map(Namespace::getName).toList());
  }

  static Map<String, ?> sessions(RearviewClient client, Arguments given) {
    var request = ListSessionsRequest.newBuilder();
    given.count("page_size").ifPresent(request::setPageSize);
    return Map.of(
        "sessions", client.listSessions(request.build()).stream().map(Answers::session).toList());
  }

  static Map<String, ?> jobs(RearviewClient client, Arguments given) {
    var request = ListJobsRequest.newBuilder();
    given.text("session_id").ifPresent(request::setSessionId);
    given.text("state").map(Given::jobState).ifPresent(request::setState);
    given.count("page_size").ifPresent(request::setPageSize);
    return Map.of("jobs", client.listJobs(request.build()).stream().map(Answers::job).toList());
  }

  static Map<String, ?> trace(RearviewClient client, Arguments given) {
    var request = ListTraceRequest.newBuilder().setNewestFirst(given.flag("newest_first"));
    given.text("session_id").ifPresent(request::setSessionId);
    given.count("page_size").ifPresent(request::setPageSize);
    return Map.of(
        "events", client.listTrace(request.build()).stream().map(Answers::event).toList());
  }

  static Map<String, ?> keys(RearviewClient client, Arguments given) {
    var request = ListKeysRequest.newBuilder().setIncludeRevoked(given.flag("include_revoked"));
    given.count("page_size").ifPresent(request::setPageSize);
    return Map.of("keys", client.listKeys(request.build()).stream().map(Answers::key).toList());
  }
}
