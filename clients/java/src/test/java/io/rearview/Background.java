package io.rearview;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Runs a blocking call on another thread, while the test plays the server. */
final class Background<T> {
  private final FutureTask<T> task;
  private final Thread thread;

  private Background(Callable<T> work) {
    task = new FutureTask<>(work);
    thread = new Thread(task);
    thread.setDaemon(true);
  }

  static <T> Background<T> run(Callable<T> work) {
    Background<T> background = new Background<>(work);
    background.thread.start();
    return background;
  }

  T result() throws InterruptedException, ExecutionException {
    return task.get();
  }

  <E extends Throwable> E failure(Class<E> type) {
    return assertInstanceOf(type, assertThrows(ExecutionException.class, task::get).getCause());
  }

  void interrupt() {
    thread.interrupt();
  }
}
