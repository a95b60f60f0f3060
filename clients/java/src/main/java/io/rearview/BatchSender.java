package io.rearview;

import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Status;
import io.rearview.v1.MemoryServiceGrpc;
import io.rearview.v1.WriteRequest;
import io.rearview.v1.WriteResponse;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/**
 * The wire's side of a {@link WriteStream}: it sends batches, and keeps each until its
 * acknowledgement is taken. It never blocks. Its owner calls it under a lock, and runs its events
 * under that lock too.
 */
final class BatchSender {
  private final Connection connection;
  private final Executor events;
  private final Context context = Context.current();
  private final List<WriteRequest> unacknowledged = new ArrayList<>();
  private final Deque<Acknowledged> acknowledgements = new ArrayDeque<>();
  private Attempt attempt;
  private RearviewException breakage;
  private boolean finished;
  private boolean cancelled;

  BatchSender(Connection connection, Executor events) {
    this.connection = connection;
    this.events = events;
  }

  void send(WriteRequest batch) {
    unacknowledged.add(batch);
    flush();
  }

  /** Says that no batch follows. */
  void finish() {
    finished = true;
    flush();
  }

  /** Why the last call ended, until {@link #reopen}. Null while all is well. */
  RearviewException breakage() {
    return breakage;
  }

  /** Sends the unacknowledged batches again, on a new call. */
  void reopen() {
    breakage = null;
    flush();
  }

  void cancel() {
    cancelled = true;
    dropCall();
  }

  boolean hasOpenCall() {
    return attempt != null;
  }

  boolean isOwedAcknowledgement() {
    return !unacknowledged.isEmpty();
  }

  boolean hasAcknowledgement() {
    return !acknowledgements.isEmpty();
  }

  WriteResponse takeAcknowledgement() {
    return acknowledgements.remove().response();
  }

  int backlogSize() {
    return unacknowledged.size() + acknowledgements.size();
  }

  /** The batches whose acknowledgements have not been taken, whether or not they have come. */
  List<WriteRequest> backlog() {
    return Stream.concat(
            acknowledgements.stream().map(Acknowledged::batch), unacknowledged.stream())
        .toList();
  }

  private void flush() {
    if (attempt == null && breakage == null && !cancelled && isOwedAcknowledgement()) {
      attempt = new Attempt();
      attempt.start();
    }
    if (attempt != null) {
      attempt.sendWhileReady();
    }
  }

  private void dropCall() {
    if (attempt != null) {
      attempt.call.cancel("The stream has ended.", null);
      attempt = null;
    }
  }

  private record Acknowledged(WriteRequest batch, WriteResponse response) {}

  /** One gRPC call. Once it is no longer the current one, it is not listened to. */
  private final class Attempt extends ClientCall.Listener<WriteResponse> {
    private final ClientCall<WriteRequest, WriteResponse> call =
        connection.newCall(MemoryServiceGrpc.getWriteStreamMethod(), context);
    // How many of the unacknowledged batches this call has carried.
    private int sent;
    private boolean halfClosed;

    void start() {
      call.start(this, Headers.forNamespace(unacknowledged.get(0).getNamespace()));
      call.request(1);
    }

    void sendWhileReady() {
      while (sent < unacknowledged.size() && call.isReady()) {
        call.sendMessage(unacknowledged.get(sent++));
      }
      if (finished && sent == unacknowledged.size() && !halfClosed) {
        halfClosed = true;
        call.halfClose();
      }
    }

    @Override
    public void onReady() {
      ifCurrent(this::sendWhileReady);
    }

    @Override
    public void onMessage(WriteResponse acknowledgement) {
      ifCurrent(() -> receive(acknowledgement));
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      ifCurrent(() -> closed(status, trailers));
    }

    private void receive(WriteResponse acknowledgement) {
      connection.answered();
      if (sent == 0) {
        dropCall();
        breakage =
            Exceptions.of(Status.Code.INTERNAL, "The server acknowledged a batch never sent.");
        return;
      }
      sent--;
      acknowledgements.add(new Acknowledged(unacknowledged.remove(0), acknowledgement));
      call.request(1);
    }

    private void closed(Status status, Metadata trailers) {
      attempt = null;
      if (!status.isOk()) {
        RearviewException error = connection.errorFor(status, trailers);
        // With nothing owed, nothing is lost: the next batch opens another call.
        breakage = isOwedAcknowledgement() || !Retries.mayPass(error) ? error : null;
      } else if (isOwedAcknowledgement()) {
        breakage =
            Exceptions.of(
                Status.Code.INTERNAL, "The server ended the stream with batches unacknowledged.");
      }
    }

    private void ifCurrent(Runnable event) {
      events.execute(
          () -> {
            if (attempt == this) {
              event.run();
            }
          });
    }
  }
}
