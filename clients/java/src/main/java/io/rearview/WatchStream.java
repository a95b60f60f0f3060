package io.rearview;

import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Status;
import io.rearview.v1.Change;
import io.rearview.v1.MemoryServiceGrpc;
import io.rearview.v1.WatchRequest;
import io.rearview.v1.WatchResponse;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * A namespace's changes, each once and in order. It resumes by itself if the connection breaks, and
 * asks the server for more only as you read. A try to resume that the server does not confirm
 * within the client's timeout counts as another break.
 *
 * <p>One thread reads it, and any thread may close it, which ends the iteration. A {@link
 * RearviewException}, as for an interrupt, ends the watch, and every later read throws it again.
 */
public final class WatchStream implements Iterator<Change>, Iterable<Change>, AutoCloseable {
  private static final Comparator<Change> ORDER =
      Comparator.comparingLong(Change::getRevision).thenComparingInt(Change::getIndex);

  private final Connection connection;
  private final WatchRequest request;
  private final long confirmationTimeout;
  private final Context context = Context.current();
  private final Runnable onClientClose = () -> end(Exceptions.clientClosed());

  // The lock guards every field below.
  private final Lock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final Deque<Change> unread = new ArrayDeque<>();
  private Attempt attempt;
  private RearviewException breakage;
  private Retries retries;
  private long reopenTime = System.nanoTime();
  private boolean begun;
  private Change lastReceived;
  private long receivedRevision;
  private long seenRevision;
  private boolean ended;
  private RearviewException failure;

  private WatchStream(Connection connection, WatchRequest request, long confirmationTimeout) {
    this.connection = connection;
    this.request = request;
    this.confirmationTimeout = confirmationTimeout;
    this.retries = connection.newRetries();
  }

  /** Returns once the server has confirmed the start. The timeout is in nanoseconds. */
  static WatchStream open(Connection connection, WatchRequest request, long timeout) {
    connection.requireUsable();
    WatchStream watch = new WatchStream(connection, request, timeout);
    connection.addCloseListener(watch.onClientClose);
    if (!watch.await(() -> watch.begun, timeout)) {
      watch.close();
      throw Exceptions.timedOut(connection.address(), null);
    }
    return watch;
  }

  /**
   * Waits for a change.
   *
   * @return false only once the watch is closed
   */
  @Override
  public boolean hasNext() {
    return await(() -> !unread.isEmpty(), Retries.FOREVER);
  }

  @Override
  public Change next() {
    return take(Retries.FOREVER)
        .orElseThrow(() -> new NoSuchElementException("The watch is closed."));
  }

  /**
   * Waits a limited time for a change. The watch stays open if none comes.
   *
   * @param timeout how long to wait
   * @return the change, or empty if none came or the watch is closed
   */
  public Optional<Change> poll(Duration timeout) {
    return take(Timeouts.nanos(timeout));
  }

  /**
   * {@return the last revision of which you have been given every change} At first, that is where
   * the watch began. A new watch after it misses nothing.
   */
  public long revision() {
    lock.lock();
    try {
      return seenRevision;
    } finally {
      lock.unlock();
    }
  }

  /** {@return this watch, for use in a for-each loop} */
  @Override
  public Iterator<Change> iterator() {
    return this;
  }

  /** {@return the remaining changes, as a stream that closes the watch when it is closed} */
  public Stream<Change> stream() {
    int traits = Spliterator.ORDERED | Spliterator.NONNULL;
    return StreamSupport.stream(Spliterators.spliteratorUnknownSize(this, traits), false)
        .onClose(this::close);
  }

  /** Ends the watch. A thread that is waiting for a change finds that there is none. */
  @Override
  public void close() {
    end(null);
  }

  private Optional<Change> take(long timeout) {
    lock.lock();
    try {
      if (!await(() -> !unread.isEmpty(), timeout)) {
        return Optional.empty();
      }
      Change change = unread.remove();
      seenRevision =
          Math.max(seenRevision, unread.isEmpty() ? receivedRevision : change.getResumeRevision());
      return Optional.of(change);
    } finally {
      lock.unlock();
    }
  }

  /** Drives the call until the goal is met. False if time ran out, or the watch is closed. */
  private boolean await(BooleanSupplier goal, long timeout) {
    long start = System.nanoTime();
    lock.lock();
    try {
      if (Thread.interrupted()) {
        end(Exceptions.interrupted());
      }
      while (!ended && !goal.getAsBoolean()) {
        long timeLeft = timeout - (System.nanoTime() - start);
        long idle = advance(begun ? Retries.FOREVER : timeLeft);
        if (timeLeft <= 0) {
          break;
        }
        try {
          changed.awaitNanos(Math.min(idle, timeLeft));
        } catch (InterruptedException interrupt) {
          end(Exceptions.interrupted());
        }
      }
      if (failure != null) {
        throw failure;
      }
      return !ended && goal.getAsBoolean();
    } finally {
      lock.unlock();
    }
  }

  /** Takes the next step, and returns how long there is then nothing to do. */
  private long advance(long timeForRetries) {
    long now = System.nanoTime();
    if (attempt != null && attempt.timeToConfirm(now) <= 0) {
      dropAttempt();
      breakage = Exceptions.notResumed(connection.address());
    }
    if (breakage != null) {
      var pause = retries.pauseAfter(breakage, now, timeForRetries);
      if (pause.isEmpty()) {
        end(breakage);
        return 0;
      }
      breakage = null;
      reopenTime = now + pause.getAsLong();
    }
    if (attempt == null) {
      if (reopenTime - now > 0) {
        return reopenTime - now;
      }
      attempt = new Attempt();
      attempt.start(
          begun ? request.toBuilder().setAfterRevision(receivedRevision).build() : request);
    }
    attempt.askForOne();
    return attempt.timeToConfirm(now);
  }

  private void receive(WatchResponse response) {
    connection.answered();
    begun = true;
    retries = connection.newPatientRetries();
    for (Change change : response.getChangesList()) {
      // A resumed watch is sent the whole of a revision that it had only part of.
      if (lastReceived == null || ORDER.compare(change, lastReceived) > 0) {
        unread.add(change);
        lastReceived = change;
      }
    }
    receivedRevision = Math.max(receivedRevision, response.getRevision());
    if (unread.isEmpty()) {
      seenRevision = Math.max(seenRevision, receivedRevision);
    }
  }

  private void end(RearviewException error) {
    connection.removeCloseListener(onClientClose);
    lock.lock();
    try {
      if (ended) {
        return;
      }
      ended = true;
      failure = error;
      unread.clear();
      dropAttempt();
      changed.signalAll();
    } finally {
      lock.unlock();
    }
  }

  private void dropAttempt() {
    if (attempt != null) {
      attempt.call.cancel("The watch has left this call.", null);
      attempt = null;
    }
  }

  /** One gRPC call. Once it is no longer the current one, it is not listened to. */
  private final class Attempt extends ClientCall.Listener<WatchResponse> {
    private final ClientCall<WatchRequest, WatchResponse> call =
        connection.newCall(MemoryServiceGrpc.getWatchMethod(), context);
    private final long startTime = System.nanoTime();
    private boolean asked;
    private boolean confirmed;

    void start(WatchRequest from) {
      call.start(this, Headers.forNamespace(from.getNamespace()));
      call.sendMessage(from);
      call.halfClose();
    }

    /** How much longer its first message may take. Before the watch has begun, open limits that. */
    long timeToConfirm(long now) {
      return confirmed || !begun ? Retries.FOREVER : confirmationTimeout - (now - startTime);
    }

    void askForOne() {
      if (!asked) {
        asked = true;
        call.request(1);
      }
    }

    @Override
    public void onMessage(WatchResponse response) {
      ifCurrent(
          () -> {
            asked = false;
            confirmed = true;
            receive(response);
          });
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      // A watch has no end of its own, so even a polite one is a break.
      Status cause = status.isOk() ? Status.UNAVAILABLE.withDescription("watch ended") : status;
      ifCurrent(
          () -> {
            attempt = null;
            breakage = connection.errorFor(cause, trailers);
          });
    }

    private void ifCurrent(Runnable event) {
      lock.lock();
      try {
        if (attempt == this) {
          event.run();
          changed.signalAll();
        }
      } finally {
        lock.unlock();
      }
    }
  }
}
