package io.rearview;

import io.rearview.v1.Memory;
import io.rearview.v1.WriteRequest;
import io.rearview.v1.WriteResponse;
import org.junit.jupiter.api.AfterEach;

/** Gives each test a scripted server, and a client of it in the namespace "alice". */
abstract class WithServer {
  final ScriptedServer server = new ScriptedServer();
  final RearviewClient client = server.client().namespace("alice").apiKey("s3cret").build();

  @AfterEach
  void stop() {
    client.close();
    server.close();
  }

  static WriteRequest batch(String text) {
    return WriteRequest.newBuilder().addMemories(Memory.newBuilder().setText(text)).build();
  }

  static WriteResponse ack(long revision) {
    return WriteResponse.newBuilder().setRevision(revision).build();
  }
}
