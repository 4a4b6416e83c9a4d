package dev.evenfork.gradle;

import dev.evenfork.fork.Reflect;
import java.util.concurrent.CompletableFuture;

/**
 * One of Gradle's worker leases, held while a suite runs, as stock's single fork would hold one.
 * Without it Gradle would start every test task at once. The forks take none: the core counts
 * those.
 */
final class WorkerLease implements AutoCloseable {
  private final CompletableFuture<Boolean> released = new CompletableFuture<>();

  WorkerLease(Object leases) {
    CompletableFuture<Boolean> taken = new CompletableFuture<>();
    // A lease belongs to a thread, and the task's own has just given up its lease to wait.
    Thread holder = new Thread(() -> hold(leases, taken), "evenfork-lease");
    holder.setDaemon(true);
    holder.start();
    taken.join();
  }

  private void hold(Object leases, CompletableFuture<Boolean> taken) {
    try {
      Object lease = Reflect.ask(leases, "startWorker");
      taken.complete(true);
      released.join();
      Reflect.call(lease, "leaseFinish");
    } catch (RuntimeException e) {
      taken.completeExceptionally(e);
    }
  }

  @Override
  public void close() {
    released.complete(true);
  }
}
