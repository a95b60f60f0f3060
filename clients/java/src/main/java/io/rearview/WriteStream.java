package io.rearview;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Context;
import io.grpc.Status;
import io.rearview.v1.WriteRequest;
import io.rearview.v1.WriteResponse;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * A bulk write: one acknowledgement for each batch, in order, once the batch is on disk. Read it to
 * its end, as it draws at most 8 batches ahead of you. If the connection breaks, it sends the
 * unacknowledged ones again under the same keys.
 *
 * <p>The source is read on a thread of the stream's own, so it may block, even until you have seen
 * an acknowledgement. That thread is interrupted if the stream ends first. What the source throws
 * is thrown here as it is, after the acknowledgements of the batches before it.
 *
 * <p>One thread reads it, and any thread may close it. The iteration ends normally only if every
 * batch is stored. An exception, as for an interrupt, ends the stream, and every later read throws
 * it again. See {@link RearviewException#getUnacknowledged}.
 */
public final class WriteStream
    implements Iterator<WriteResponse>, Iterable<WriteResponse>, AutoCloseable {
  private static final int WINDOW = 8;
  // For what should take no time: a draw that is under way, or the server's goodbye.
  private static final long GRACE = MILLISECONDS.toNanos(250);

  private final Connection connection;
  private final String defaultNamespace;
  private final long timeout;
  private final Thread drawer;
  private final Runnable onClientClose = this::abandonWithClient;

  // The lock guards every field below.
  private final Lock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final BatchSender sender;
  private boolean drawing = true;
  private boolean drawerInterrupted;
  private Throwable sourceFailure;
  private WriteRequest unsendable;
  private boolean ended;
  private Throwable failure;

  private WriteStream(
      Connection connection, Iterator<WriteRequest> source, String defaultNamespace, long timeout) {
    this.connection = connection;
    this.defaultNamespace = defaultNamespace;
    this.timeout = timeout;
    this.sender = new BatchSender(connection, this::update);
    this.drawer =
        new Thread(Context.current().wrap(() -> drawAll(source)), "rearview-write-stream");
    drawer.setDaemon(true);
  }

  /** The timeout is for each acknowledgement, in nanoseconds. */
  static WriteStream open(
      Connection connection, Iterator<WriteRequest> source, String defaultNamespace, long timeout) {
    connection.requireUsable();
    WriteStream stream = new WriteStream(connection, source, defaultNamespace, timeout);
    connection.addCloseListener(stream.onClientClose);
    stream.drawer.start();
    return stream;
  }

  /**
   * Waits for an acknowledgement.
   *
   * @return false once the source is at its end, and all its batches are acknowledged
   */
  @Override
  public boolean hasNext() {
    lock.lock();
    try {
      try {
        awaitAcknowledgement();
      } catch (InterruptedException interrupt) {
        end(Exceptions.interrupted());
      }
      if (sender.hasAcknowledgement()) {
        return true;
      }
      stopDrawer();
      boolean thrownBySource = failure == sourceFailure && unsendable == null;
      if (!thrownBySource && failure instanceof RearviewException error) {
        throw error.withUnacknowledged(unacknowledged());
      }
      if (failure != null) {
        throw WriteStream.<RuntimeException>unchanged(failure);
      }
      return false;
    } finally {
      lock.unlock();
    }
  }

  @Override
  public WriteResponse next() {
    lock.lock();
    try {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      changed.signalAll();
      return sender.takeAcknowledgement();
    } finally {
      lock.unlock();
    }
  }

  /**
   * {@return the batches that were drawn, and whose acknowledgements you have not taken, in order
   * and with their keys} After an early {@link #close}, they may or may not be stored, and are safe
   * to send again.
   */
  public List<WriteRequest> unacknowledged() {
    lock.lock();
    try {
      List<WriteRequest> batches = new ArrayList<>(sender.backlog());
      if (unsendable != null) {
        batches.add(unsendable);
      }
      return List.copyOf(batches);
    } finally {
      lock.unlock();
    }
  }

  /** {@return this stream, for use in a for-each loop} */
  @Override
  public Iterator<WriteResponse> iterator() {
    return this;
  }

  /**
   * {@return the remaining acknowledgements, as a stream that closes this one when it is closed}
   */
  public Stream<WriteResponse> stream() {
    int traits = Spliterator.ORDERED | Spliterator.NONNULL;
    return StreamSupport.stream(Spliterators.spliteratorUnknownSize(this, traits), false)
        .onClose(this::close);
  }

  /**
   * Abandons whatever is not yet acknowledged. A thread that is waiting for an acknowledgement gets
   * a {@link CancelledException}.
   */
  @Override
  public void close() {
    lock.lock();
    try {
      abandon(Exceptions.of(Status.Code.CANCELLED, "The stream was closed before its end."));
      stopDrawer();
    } finally {
      lock.unlock();
    }
  }

  /** Whether {@link #next} would return an acknowledgement at once. */
  boolean hasAcknowledgement() {
    lock.lock();
    try {
      return sender.hasAcknowledgement();
    } finally {
      lock.unlock();
    }
  }

  /** Returns when there is an acknowledgement to take, or the stream has ended. */
  private void awaitAcknowledgement() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    // Neither a slow source nor a slow reader counts against the server.
    while (isWaiting() && drawing && !sender.isOwedAcknowledgement() && sender.breakage() == null) {
      changed.await();
    }
    long deadline = System.nanoTime() + timeout;
    Retries retries = connection.newRetries();
    while (isWaiting()) {
      long now = System.nanoTime();
      RearviewException breakage = sender.breakage();
      if (isDrained()) {
        awaitUntil(() -> !sender.hasOpenCall(), GRACE);
        end(sourceFailure);
      } else if (breakage != null) {
        var pause = retries.pauseAfter(breakage, now, deadline - now);
        if (pause.isEmpty()) {
          end(breakage);
        } else {
          awaitUntil(() -> ended, pause.getAsLong());
          sender.reopen();
        }
      } else if (changed.awaitNanos(deadline - now) <= 0 && isWaiting()) {
        end(Exceptions.timedOut(connection.address(), null));
      }
    }
  }

  private boolean isWaiting() {
    return !ended && !sender.hasAcknowledgement();
  }

  private boolean isDrained() {
    return !drawing && !sender.isOwedAcknowledgement();
  }

  private void drawAll(Iterator<WriteRequest> source) {
    try {
      // Asked twice, as hasNext may block for long, and a batch must not be taken only to be lost.
      while (awaitRoom() && source.hasNext() && awaitRoom()) {
        WriteRequest given = Objects.requireNonNull(source.next(), "The source gave a null batch.");
        WriteRequest batch = Requests.complete(given, defaultNamespace);
        try {
          Requests.check(batch);
        } catch (RearviewException refusal) {
          update(() -> unsendable = batch);
          throw refusal;
        }
        update(() -> sender.send(batch));
      }
    } catch (Throwable thrown) {
      update(() -> sourceFailure = thrown);
    } finally {
      update(
          () -> {
            drawing = false;
            sender.finish();
          });
    }
  }

  /** False if no more is to be drawn. */
  private boolean awaitRoom() {
    lock.lock();
    try {
      while (!ended && (sender.backlogSize() >= WINDOW || sender.breakage() != null)) {
        changed.awaitUninterruptibly();
      }
      return !ended;
    } finally {
      lock.unlock();
    }
  }

  /** Lets a draw that is under way finish, so that its batch is among the unacknowledged. */
  private void stopDrawer() {
    if (drawerInterrupted || Thread.currentThread() == drawer) {
      return;
    }
    try {
      awaitUntil(() -> !drawing, GRACE);
      interruptDrawer();
      awaitUntil(() -> !drawing, GRACE);
    } catch (InterruptedException interrupt) {
      interruptDrawer();
      Thread.currentThread().interrupt();
    }
  }

  private void interruptDrawer() {
    drawerInterrupted = true;
    drawer.interrupt();
  }

  private void abandonWithClient() {
    update(
        () -> {
          abandon(Exceptions.clientClosed());
          drawer.interrupt();
        });
  }

  private void abandon(RearviewException cause) {
    end(isDrained() ? sourceFailure : cause);
  }

  private void end(Throwable cause) {
    if (!ended) {
      ended = true;
      failure = cause;
      sender.cancel();
      connection.removeCloseListener(onClientClose);
      changed.signalAll();
    }
  }

  private void awaitUntil(BooleanSupplier goal, long nanos) throws InterruptedException {
    long left = nanos;
    while (!goal.getAsBoolean() && left > 0) {
      left = changed.awaitNanos(left);
    }
  }

  private void update(Runnable change) {
    lock.lock();
    try {
      change.run();
    } finally {
      changed.signalAll();
      lock.unlock();
    }
  }

  // A source in another JVM language may throw a checked exception.
  @SuppressWarnings("unchecked")
  private static <T extends Throwable> T unchanged(Throwable thrown) throws T {
    throw (T) thrown;
  }
}
