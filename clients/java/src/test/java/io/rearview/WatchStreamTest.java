package io.rearview;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.grpc.Context;
import io.grpc.Status;
import io.rearview.v1.Change;
import io.rearview.v1.GetResponse;
import io.rearview.v1.WatchRequest;
import io.rearview.v1.WatchResponse;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class WatchStreamTest extends WithServer {
  private ScriptedServer.Call call;

  @Test
  void resumesInTheMiddleOfARevisionWithoutRepeats() throws Exception {
    WatchStream watch = open(client, 4);
    assertEquals(4, watch.revision());
    call.send(response(5, change(5, 0, 4), change(5, 1, 5), change(6, 0, 5)));
    assertEquals(change(5, 0, 4), watch.next());
    assertEquals(4, watch.revision());
    assertEquals(change(5, 1, 5), watch.next());
    assertEquals(change(6, 0, 5), watch.next());
    assertEquals(5, watch.revision());

    var next = Background.run(watch::next);
    server.close();
    server.start();
    call = server.nextCall();
    assertEquals(5, call.receive(WatchRequest.class).getAfterRevision());
    call.send(response(5));
    call.send(response(6, change(6, 0, 5), change(6, 1, 6)));
    assertEquals(change(6, 1, 6), next.result());
    assertEquals(6, watch.revision());
  }

  @Test
  void resumesAfterTheLastHeartbeatEvenIfTheServerEndsPolitely() throws Exception {
    WatchStream watch = open(client, 0);
    Background.run(watch::next);
    call.answer(response(9));
    assertEquals(9, server.nextCall().receive(WatchRequest.class).getAfterRevision());
    assertEquals(9, watch.revision());
  }

  @Test
  void triesAgainIfAResumptionIsNeverConfirmed() throws Exception {
    WatchStream watch = open(client.withTimeout(Duration.ofSeconds(2)), 3);
    var next = Background.run(watch::next);
    call.finish();
    server.nextCall().cancelled.await();
    call = server.nextCall();
    assertEquals(3, call.receive(WatchRequest.class).getAfterRevision());
    call.send(response(4, change(4, 0, 4)));
    assertEquals(change(4, 0, 4), next.result());

    // Once confirmed, it may be quiet for longer than the timeout.
    assertEquals(Optional.empty(), watch.poll(Duration.ofMillis(2200)));
    assertFalse(server.hasCall());
  }

  @Test
  void takesNoMessageThatItsReaderHasNotAskedFor() throws Exception {
    WatchStream watch = open(client, 0);
    call.send(response(1, change(1, 0, 1)));
    call.send(response(8));
    watch.next();
    // A later call on the same connection is answered after both messages have arrived.
    var get = Background.run(() -> client.get("x"));
    server.nextCall().answer(GetResponse.getDefaultInstance());
    get.result();
    assertEquals(1, watch.revision());
  }

  @Test
  void hasNoDeadlineAndOutlivesAPoll() throws Exception {
    WatchStream watch = open(client, 0);
    assertNull(call.deadline);
    assertEquals(Optional.empty(), watch.poll(Duration.ofMillis(1)));
    call.send(response(1, change(1, 0, 1)));
    assertEquals(Optional.of(change(1, 0, 1)), watch.poll(Duration.ofDays(100_000_000)));
  }

  @Test
  void aStartThatIsRefusedOrNeverConfirmedThrows() throws Exception {
    var opening = Background.run(client::watch);
    server.nextCall().fail(Status.Code.OUT_OF_RANGE, "REVISION_TOO_OLD");
    opening.failure(OutOfRangeException.class);
    assertThrows(DeadlineExceededException.class, client.withTimeout(Duration.ofMillis(50))::watch);
  }

  @Test
  void aRetryTimeoutEndsItAfterTheChangesThatCame() throws Exception {
    try (RearviewClient once = server.client().namespace("a").retryTimeout(Duration.ZERO).build()) {
      WatchStream watch = open(once, 0);
      call.send(response(1, change(1, 0, 1)));
      call.fail(Status.Code.UNAVAILABLE, "SERVER_STOPPING");
      assertEquals(change(1, 0, 1), watch.next());
      assertThrows(UnavailableException.class, watch::hasNext);
      assertThrows(UnavailableException.class, watch::hasNext);
    }
  }

  @Test
  void closingEndsTheIterationAndTheCall() throws Exception {
    WatchStream watch = open(client, 0);
    var reading = Background.run(watch::hasNext);
    watch.close();
    assertFalse(reading.result());
    call.cancelled.await();
  }

  @Test
  void closingTheClientIsAnError() throws Exception {
    var reading = Background.run(open(client, 0)::hasNext);
    client.close();
    reading.failure(FailedPreconditionException.class);
  }

  @Test
  void anInterruptEndsTheCall() throws Exception {
    var reading = Background.run(open(client, 0)::hasNext);
    reading.interrupt();
    reading.failure(CancelledException.class);
    call.cancelled.await();
  }

  @Test
  void endsWithTheContextThatOpenedIt() throws Exception {
    Context.CancellableContext context = Context.current().withCancellation();
    var opening = Background.run(() -> context.call(client::watch));
    server.nextCall().send(response(0));
    WatchStream watch = opening.result();
    context.close();
    assertThrows(CancelledException.class, watch::hasNext);
  }

  private WatchStream open(RearviewClient through, long revision) throws Exception {
    var opening = Background.run(through::watch);
    call = server.nextCall();
    assertFalse(call.receive(WatchRequest.class).hasAfterRevision());
    call.send(response(revision));
    return opening.result();
  }

  private static WatchResponse response(long revision, Change... changes) {
    return WatchResponse.newBuilder().setRevision(revision).addAllChanges(List.of(changes)).build();
  }

  private static Change change(long revision, int index, long resumeRevision) {
    return Change.newBuilder()
        .setRevision(revision)
        .setIndex(index)
        .setResumeRevision(resumeRevision)
        .build();
  }
}
