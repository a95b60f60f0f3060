package io.rearview;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.Status;
import io.rearview.v1.WriteRequest;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WriteStreamTest extends WithServer {
  private final BlockingQueue<WriteRequest> offered = new LinkedBlockingQueue<>();
  private final CompletableFuture<Thread> drawer = new CompletableFuture<>();

  @Test
  void acknowledgesInOrderAndEnds() throws Exception {
    var reading = Background.run(() -> client.writeStream(batches("a", "b")).stream().toList());
    var call = server.nextCall();
    call.halfClosed.await();
    call.send(ack(1));
    call.answer(ack(2));
    assertEquals(List.of(ack(1), ack(2)), reading.result());
    assertNotEquals(
        call.receive(WriteRequest.class).getIdempotencyKey(),
        call.receive(WriteRequest.class).getIdempotencyKey());
  }

  @Test
  void anEmptySourceMakesNoCall() {
    assertFalse(client.writeStream(batches()).hasNext());
    assertFalse(server.hasCall());
  }

  @Test
  void drawsAtMostEightAheadOfWhatWasTaken() throws Exception {
    AtomicInteger drawn = new AtomicInteger();
    WriteStream stream =
        client.writeStream(Stream.generate(() -> batch("n" + drawn.incrementAndGet())).iterator());
    var call = server.nextCall();
    for (int revision = 1; revision <= 8; revision++) {
      call.receive(WriteRequest.class);
      call.send(ack(revision));
    }
    assertEquals(ack(1), stream.next());
    WriteRequest ninth = call.receive(WriteRequest.class);
    stream.close();
    call.cancelled.await();
    assertEquals(9, drawn.get());
    assertEquals(8, stream.unacknowledged().size());
    assertEquals(ninth, stream.unacknowledged().get(7));
  }

  @Test
  void aBatchIsUnacknowledgedUntilItsAcknowledgementIsTaken() throws Exception {
    WriteStream stream = client.writeStream(batches("a", "b"));
    var call = server.nextCall();
    WriteRequest first = call.receive(WriteRequest.class);
    WriteRequest second = call.receive(WriteRequest.class);
    call.send(ack(1));
    assertTrue(stream.hasNext());
    stream.close();
    assertEquals(List.of(first, second), stream.unacknowledged());
    assertEquals(ack(1), stream.next());
    assertEquals(List.of(second), stream.unacknowledged());
  }

  @Test
  void sendsOnlyTheUnacknowledgedAgainUnderTheSameKeys() throws Exception {
    WriteStream stream = client.writeStream(batches("a", "b"));
    var first = server.nextCall();
    first.receive(WriteRequest.class);
    WriteRequest second = first.receive(WriteRequest.class);
    first.send(ack(1));
    assertEquals(ack(1), stream.next());

    var reading = Background.run(() -> stream.stream().toList());
    server.close();
    server.start();
    var again = server.nextCall();
    assertEquals(second, again.receive(WriteRequest.class));
    again.halfClosed.await();
    again.answer(ack(2));
    assertEquals(List.of(ack(2)), reading.result());
  }

  @Test
  void aRefusalHoldsTheUnacknowledgedBatches() throws Exception {
    WriteStream stream = client.writeStream(batches("a", "b", "c"));
    var call = server.nextCall();
    call.halfClosed.await();
    call.send(ack(1));
    call.fail(Status.Code.INVALID_ARGUMENT, "INVALID_FIELD");
    assertEquals(ack(1), stream.next());
    var error = assertThrows(InvalidArgumentException.class, stream::hasNext);
    assertEquals(List.of("b", "c"), texts(error));
    assertEquals(
        Optional.of(error.getUnacknowledged().get(0).getIdempotencyKey()),
        error.getIdempotencyKey());
    assertSame(error, assertThrows(InvalidArgumentException.class, stream::hasNext));
  }

  @Test
  void anEndWithAcknowledgementsOwedIsAnError() throws Exception {
    WriteStream stream = client.writeStream(batches("a"));
    server.nextCall().finish();
    assertEquals(List.of("a"), texts(assertThrows(InternalException.class, stream::hasNext)));
  }

  @Test
  void batchesBeforeAnUnsendableOneAreAcknowledgedFirst() throws Exception {
    WriteStream stream = client.writeStream(batches("a", "\ud800", "c"));
    var call = server.nextCall();
    call.halfClosed.await();
    call.answer(ack(1));
    assertEquals(ack(1), stream.next());
    assertEquals(
        List.of("\ud800"), texts(assertThrows(InvalidArgumentException.class, stream::hasNext)));
  }

  @Test
  void theSourcesOwnErrorFollowsItsBatches() throws Exception {
    WriteStream stream =
        client.writeStream(
            Stream.of("1", "x").map(text -> batch("n" + Integer.parseInt(text))).iterator());
    var call = server.nextCall();
    call.halfClosed.await();
    call.answer(ack(1));
    assertEquals(ack(1), stream.next());
    assertThrows(NumberFormatException.class, stream::hasNext);
  }

  @Test
  void aSourceMayWaitForEachAcknowledgementAndOutlastACall() throws Exception {
    WriteStream stream = client.writeStream(blockingSource());
    offered.add(batch("a"));
    var call = server.nextCall();
    call.send(ack(call.receive(WriteRequest.class).getMemoriesCount()));
    assertEquals(ack(1), stream.next());

    call.fail(Status.Code.UNAVAILABLE, "SERVER_STOPPING");
    var reading = Background.run(stream::next);
    offered.add(batch("b"));
    call = server.nextCall();
    assertEquals("b", call.receive(WriteRequest.class).getMemories(0).getText());
    call.send(ack(2));
    assertEquals(ack(2), reading.result());
  }

  @Test
  void onlyTheWaitForTheServerCountsTowardsTheTimeout() throws Exception {
    WriteStream stream = client.withTimeout(Duration.ofMillis(1)).writeStream(blockingSource());
    offered.add(batch("a"));
    var call = server.nextCall();
    call.receive(WriteRequest.class);
    call.send(ack(1));
    while (!stream.hasAcknowledgement()) {
      Thread.sleep(5);
    }
    assertEquals(ack(1), stream.next());

    var reading = Background.run(stream::hasNext);
    Thread.sleep(20);
    offered.add(batch("b"));
    assertEquals(List.of("b"), texts(reading.failure(DeadlineExceededException.class)));
    call.cancelled.await();
  }

  @Test
  void closingFreesABlockedSourceAndReader() throws Exception {
    WriteStream stream = client.writeStream(blockingSource());
    var reading = Background.run(stream::hasNext);
    Thread thread = drawer.get();
    stream.close();
    reading.failure(CancelledException.class);
    thread.join();
  }

  @Test
  void closingTheClientFreesAStreamThatNobodyReads() throws Exception {
    WriteStream stream = client.writeStream(blockingSource());
    offered.add(batch("a"));
    server.nextCall().receive(WriteRequest.class);
    client.close();
    drawer.get().join();
    assertEquals(
        List.of("a"), texts(assertThrows(FailedPreconditionException.class, stream::hasNext)));
  }

  @Test
  void anInterruptEndsTheCallAndTheDrawing() throws Exception {
    var reading = Background.run(client.writeStream(blockingSource())::hasNext);
    offered.add(batch("a"));
    var call = server.nextCall();
    reading.interrupt();
    assertEquals(List.of("a"), texts(reading.failure(CancelledException.class)));
    call.cancelled.await();
    drawer.get().join();
  }

  private Iterator<WriteRequest> blockingSource() {
    return Stream.generate(
            () -> {
              drawer.complete(Thread.currentThread());
              try {
                return offered.take();
              } catch (InterruptedException interrupt) {
                throw new IllegalStateException(interrupt);
              }
            })
        .iterator();
  }

  private static List<WriteRequest> batches(String... texts) {
    return Stream.of(texts).map(WithServer::batch).toList();
  }

  private static List<String> texts(RearviewException error) {
    return error.getUnacknowledged().stream().map(batch -> batch.getMemories(0).getText()).toList();
  }
}
