package io.rearview;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rearview.v1.WriteRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SocketsTest extends WithServer {
  // One test for all the cases, so that they share the wait.
  @Test
  void aSilentHandshakeIsGivenUpAndAHealthyConnectionIsNot() throws Exception {
    var slowWrite = Background.run(() -> client.write(batch("a")));
    var slowCall = server.nextCall();
    slowCall.receive(WriteRequest.class);

    try (ServerSocket silent = listen();
        RearviewClient plain = clientOf(silent).build();
        RearviewClient secure = clientOf(silent).tls(TlsOptions.defaults()).build()) {
      List<Background<?>> calls = new ArrayList<>();
      for (RearviewClient waiting : List.of(plain, secure)) {
        calls.add(Background.run(() -> waiting.get("x")));
        calls.add(Background.run(waiting::watch));
        calls.add(Background.run(() -> waiting.writeStream(List.of(batch("a"))).next()));
      }
      try (Socket first = silent.accept();
          Socket second = silent.accept()) {
        for (Background<?> call : calls) {
          String message = call.failure(UnavailableException.class).getMessage();
          assertTrue(message.contains("no answer to the handshake"), message);
        }
        awaitHangUp(first);
        awaitHangUp(second);
      }
    }

    slowCall.answer(ack(1));
    assertFalse(server.hasCall());
    assertEquals(ack(1), slowWrite.result());
  }

  @Test
  void closingInAHandshakeLeavesNoSocketOrThread() throws Exception {
    Set<Thread> earlier = ioThreads();
    try (ServerSocket silent = listen()) {
      RearviewClient waiting = clientOf(silent).tls(TlsOptions.defaults()).build();
      var get = Background.run(() -> waiting.get("x"));
      try (Socket socket = silent.accept()) {
        Set<Thread> started = ioThreads();
        started.removeAll(earlier);
        assertFalse(started.isEmpty());
        waiting.close();
        get.failure(FailedPreconditionException.class);
        awaitHangUp(socket);
        for (Thread thread : started) {
          thread.join();
        }
      }
    }
  }

  private static ServerSocket listen() throws IOException {
    return new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
  }

  private RearviewClientBuilder clientOf(ServerSocket listener) {
    return server
        .client()
        .address("127.0.0.1:" + listener.getLocalPort())
        .namespace("alice")
        .retryTimeout(Duration.ZERO);
  }

  private static void awaitHangUp(Socket socket) throws IOException {
    socket.setSoTimeout(30_000);
    socket.getInputStream().readAllBytes();
  }

  private static Set<Thread> ioThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("rearview-io"))
        .collect(Collectors.toCollection(HashSet::new));
  }
}
